/* This target fuzzes the reader of `sacctmgr dump`'s files, and of TRESBillingWeights. */
#include "cli/slurm/accounting/sacctmgr_file.h"
#include "fuzz.h"
#include "model/billing.h"

FUZZ(account_files,
     "QOS - 'hi':UsageFactor=0.5:MinTRES=cpu=2\nCluster - 'lab':QOS='+hi'\nParent - 'root'\n"
     "Account - 'ml':Description=\"it's: here\":GrpTRES=gres/gpu:a100=1,mem=2G:MaxWall=1:00:00\n"
     "Parent - ml\nUser - '0':Partition='p':Coordinator='ml':Fairshare=parent\n")
{
    AUTO_ARENA struct arena scratch = { 0 };
    AUTO_VIEW struct view view = view_make(&scratch, 0);
    struct account_listing listing = { "lab", 0, { &(struct association_usage){ { ROOT_ACCOUNT } }, 1 } };
    struct draft draft = { &(struct sacctmgr){ 0 }, &listing, &view };
    sacctmgr_read_text(&draft, text, true, &(string_vector){ 0 }, err);
    vector_each (put, &draft.command.put)
        assert(put->account && (put->uid.set || !put->partition));
    buffer_free(&draft.text);
    billing_parse(&scratch, text, &(billing_weight_vector){ 0 }, err);
}
