#include "model/config/config.h"

RECORD_TYPE(setting, FIELD(setting, key), FIELD(setting, value));
