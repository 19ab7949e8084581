#include "node/common/kernel_file.h"

#include "os/files.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

uint64_t kernel_file_reread(int fd, struct kernel_text *out)
{
    ssize_t size = fd < 0 ? 0 : pread(fd, out->text, sizeof out->text - 1, 0);
    size = MAX(size, 0);
    out->text[size] = '\0';
    return (uint64_t)size;
}

bool kernel_file_read(int folder, const char *name, struct kernel_text *out)
{
    AUTO_CLOSE int fd = openat(folder, name, O_RDONLY | O_CLOEXEC);
    return kernel_file_reread(fd, out);
}

bool kernel_file_write(int folder, const char *name, const char *text)
{
    AUTO_CLOSE int fd = openat(folder, name, O_WRONLY | O_CLOEXEC);
    return fd >= 0 && write(fd, text, strlen(text)) >= 0;
}

uint64_t kernel_file_number(int folder, const char *name)
{
    struct kernel_text content;
    kernel_file_read(folder, name, &content);
    return strtoull(content.text, NULL, 10);
}

/* Returns the text after `word`, or NULL. The word must end at white space, and must either start the text or
 * follow one of the characters in `before`. */
static const char *after_word(const char *text, const char *word, const char *before)
{
    size_t length = strlen(word);
    for (const char *at = text; (at = strstr(at, word)); at += length) {
        if ((at == text || strchr(before, at[-1])) && strchr(" \t\n", at[length]))
            return at + length;
    }
    return NULL;
}

uint64_t kernel_text_value(const struct kernel_text *in, const char *label)
{
    const char *rest = after_word(in->text, label, "\n");
    return rest ? strtoull(rest, NULL, 10) : 0;
}

bool kernel_text_has_word(const struct kernel_text *in, const char *word)
{
    return after_word(in->text, word, " ");
}
