#include "wire/pmi_messages.h"

RECORD_TYPE(pmi_world, FIELD(pmi_world, name), FIELD(pmi_world, nodes), FIELD(pmi_world, node_of_rank),
            FIELD(pmi_world, node), FIELD(pmi_world, scratch), FIELD(pmi_world, has_container));

RECORD_TYPE(pmi_note, FIELD(pmi_note, from), FIELD(pmi_note, to), FIELD(pmi_note, call),
            FIELD(pmi_note, rank), FIELD(pmi_note, ranks), FIELD(pmi_note, status), FIELD(pmi_note, data));
