/* This target fuzzes the PMI-1 and PMI-2 server. */
#include "fuzz.h"
#include "node/pmi/server.h"

static void reply(UNUSED void *fenced, UNUSED size_t local, struct bytes reply)
{
    assert(reply.size);
}

static void set_inside(UNUSED void *fenced, UNUSED size_t local, UNUSED bool inside)
{
}

static void fence(void *fenced, struct bytes news)
{
    buffer_append(fenced, news.data, news.size);
}

static void abort_world(UNUSED void *fenced, UNUSED size_t local, UNUSED int code, UNUSED const char *message)
{
}

/* Two ranks send the same input, a few bytes at a time. */
FUZZ(pmi,
     "cmd=init pmi_version=1 pmi_subversion=1\ncmd=get_maxes\ncmd=put kvsname=w key=a "
     "value=b\ncmd=barrier_in\n"
     "cmd=get kvsname=w key=a\nmcmd=spawn\nnprocs=1\nendcmd\ncmd=abort exitcode=3\ncmd=finalize\n",
     "cmd=init pmi_version=2 pmi_subversion=0\n13    cmd=fullinit;29    cmd=kvs-put;key=a;value=b;;c;"
     "14    cmd=kvs-fence;18    cmd=kvs-get;key=a;37    cmd=info-getnodeattr;key=a;wait=TRUE;"
     "35    cmd=info-putnodeattr;key=a;value=b;47    cmd=ring;ring-count=1;ring-left=a;ring-right=b;")
{
    struct pmi_world world = { "w", { (const char *[]){ "n1" }, 1 }, { (uint32_t[]){ 0, 0 }, 2 } };
    AUTO_BUFFER struct buffer fenced = { 0 };
    struct pmi_server *server =
        pmi_server_new(&world, &(struct pmi_effects){ &fenced, reply, set_inside, fence, abort_world });
    for (size_t at = 0, step = 1 + size % 16; at < size; at += step) {
        struct bytes piece = { text + at, MIN(step, size - at) };
        if (!pmi_server_feed(server, 0, piece, err) || !pmi_server_feed(server, 1, piece, err))
            break;
        if (fenced.data) {
            assert(pmi_server_merge(server, buffer_bytes(&fenced), err));
            pmi_server_release(server);
            buffer_free(&fenced);
        }
    }
    pmi_server_merge(server, (struct bytes){ text, size }, err);
    pmi_server_free(server);
}
