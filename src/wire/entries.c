#include "wire/entries.h"

#include "base/text.h"

#define ENTRY(name, record) extern const struct record_type record##_type;
#include "wire/entries.def"
#undef ENTRY

const struct entry_kind entry_kinds[] = {
#define ENTRY(name, record) { name, { &record##_type } },
#include "wire/entries.def"
#undef ENTRY
};

const size_t entry_kind_count = COUNT_OF(entry_kinds);

const struct entry_kind *entry_kind_of(const struct record_type *type)
{
    for (size_t i = 0; i < entry_kind_count; i++) {
        if (entry_kinds[i].codec.type == type)
            return &entry_kinds[i];
    }
    abort(); /* The type needs a row in entries.def. */
}

const struct entry_kind *entry_kind_named(const char *name)
{
    for (size_t i = 0; i < entry_kind_count; i++) {
        if (text_equal(entry_kinds[i].name, name))
            return &entry_kinds[i];
    }
    return NULL;
}
