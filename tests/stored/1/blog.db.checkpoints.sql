PRAGMA application_id = 1347044176;
PRAGMA user_version = 1;
PRAGMA journal_mode = delete;
BEGIN TRANSACTION;
CREATE TABLE proven_rules (scope TEXT, rule TEXT, PRIMARY KEY (scope, rule)) WITHOUT ROWID;
INSERT INTO "proven_rules" VALUES('a970f66ea4ebf76b7a0a7d9bdfe5e4e0c050275d42c4637d3808c84c61f6d2c4','post-author');
CREATE TABLE shards (
    owner TEXT, shard TEXT, sequence TEXT NOT NULL, finished INTEGER NOT NULL, PRIMARY KEY (owner, shard)) WITHOUT ROWID;
INSERT INTO "shards" VALUES('local:blog/stream/7787ac5996e7c609','log','363',0);
CREATE TABLE streams (owner TEXT PRIMARY KEY, arn TEXT NOT NULL, read_at REAL NOT NULL) WITHOUT ROWID;
INSERT INTO "streams" VALUES('local:blog/stream/7787ac5996e7c609','local:blog/stream/7787ac5996e7c609',1600000000.0);
COMMIT;
