add_layer(store rota_wire PkgConfig::sqlite3)
