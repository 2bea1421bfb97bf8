PRAGMA application_id = 1347047500;
PRAGMA user_version = 1;
PRAGMA journal_mode = delete;
BEGIN TRANSACTION;
CREATE TABLE about (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
INSERT INTO "about" VALUES('facts','{"created":1798889493.7711272,"read_units":3,"infrequent_access":false,"scans":{"blog":1}}');
INSERT INTO "about" VALUES('hash','61933542303a0c13a9ed2ff328d6f71c7b9aaba50edfa64f8536b20dfc6235c7');
INSERT INTO "about" VALUES('made_for','{"kind":"local","location":"@FOLDER@/blog.db","region":"","account":"","tables":{"blog":"blog"}}');
INSERT INTO "about" VALUES('rules','version: 1
tables:
  blog:
    key: [PK]
entities:
  user:
    table: blog
    match:
      PK: USER#${userId}
  post:
    table: blog
    match:
      PK: POST#${postId}
    touch:
      version: increment
rules:
  post-author:
    holder: post
    source: user
    join:
      authorId: userId
    copy:
      authorName: name
');
INSERT INTO "about" VALUES('statements','UPDATE user SET name = ''Bo'' WHERE userId = 1');
CREATE TABLE change_groups (id INTEGER PRIMARY KEY, changes INTEGER NOT NULL);
INSERT INTO "change_groups" VALUES(1,1);
INSERT INTO "change_groups" VALUES(2,3);
CREATE TABLE changes (
    id INTEGER PRIMARY KEY, item INTEGER NOT NULL, group_id INTEGER NOT NULL, rule TEXT NOT NULL,
    kind INTEGER NOT NULL, path TEXT NOT NULL, element_steps INTEGER NOT NULL, found BLOB NOT NULL,
    expected BLOB NOT NULL, ref BLOB NOT NULL, source BLOB NOT NULL, reads BLOB NOT NULL, reason TEXT NOT NULL,
    state INTEGER NOT NULL, note TEXT NOT NULL DEFAULT '');
INSERT INTO "changes" VALUES(1,1,1,'',7,'name',0,X'53416461',X'53426F',X'',X'',X'02504B046E616D65','',0,'');
INSERT INTO "changes" VALUES(2,2,2,'post-author',0,'authorName',0,X'53416461',X'53426F',X'5331',X'4D02504B0753555345522331',X'','',0,'');
INSERT INTO "changes" VALUES(3,3,2,'post-author',0,'authorName',0,X'53416461',X'53426F',X'5331',X'4D02504B0753555345522331',X'','',0,'');
INSERT INTO "changes" VALUES(4,4,2,'post-author',0,'authorName',0,X'53416461',X'53426F',X'5331',X'4D02504B0753555345522331',X'','',2,'');
CREATE TABLE destinations (id INTEGER PRIMARY KEY, description TEXT NOT NULL UNIQUE, last_used INTEGER NOT NULL);
INSERT INTO "destinations" VALUES(1,'{"kind":"local","location":"@FOLDER@/blog.db","region":"","account":"","tables":{"blog":"blog"}}',1);
CREATE TABLE fan_out (rule TEXT, ref BLOB, PRIMARY KEY (rule, ref)) WITHOUT ROWID;
INSERT INTO "fan_out" VALUES('post-author',X'5331');
CREATE TABLE items (
    id INTEGER PRIMARY KEY, table_alias TEXT NOT NULL, key BLOB NOT NULL, reviewed BLOB NOT NULL,
    first_change INTEGER NOT NULL, last_change INTEGER NOT NULL);
INSERT INTO "items" VALUES(1,'blog',X'4D02504B0753555345522331',X'4D02504B0753555345522331046E616D650453416461',1,1);
INSERT INTO "items" VALUES(2,'blog',X'4D02504B0753504F53542331',X'4D02504B0753504F5354233108617574686F7249640253310A617574686F724E616D6504534164610776657273696F6E024E31',2,2);
INSERT INTO "items" VALUES(3,'blog',X'4D02504B0753504F53542332',X'4D02504B0753504F5354233208617574686F7249640253310A617574686F724E616D6504534164610776657273696F6E024E31',3,3);
INSERT INTO "items" VALUES(4,'blog',X'4D02504B0753504F53542333',X'4D02504B0753504F5354233308617574686F7249640253310A617574686F724E616D6504534164610776657273696F6E024E31',4,4);
CREATE TABLE journal (
    destination INTEGER, change INTEGER, state INTEGER NOT NULL, sent BLOB NOT NULL, note TEXT NOT NULL,
    PRIMARY KEY (destination, change)) WITHOUT ROWID;
INSERT INTO "journal" VALUES(1,1,4,X'0353426F','');
INSERT INTO "journal" VALUES(1,2,4,X'0353426F','');
CREATE TABLE writes (
    first_change INTEGER PRIMARY KEY, last_change INTEGER NOT NULL, item INTEGER NOT NULL, wave INTEGER NOT NULL,
    batch_key BLOB NOT NULL, table_units REAL NOT NULL, index_units REAL NOT NULL);
INSERT INTO "writes" VALUES(1,1,1,0,X'626C6F6700',1.0,0.0);
INSERT INTO "writes" VALUES(2,2,2,1,X'626C6F67005331',1.0,0.0);
INSERT INTO "writes" VALUES(3,3,3,1,X'626C6F67005331',1.0,0.0);
INSERT INTO "writes" VALUES(4,4,4,1,X'626C6F67005331',1.0,0.0);
CREATE UNIQUE INDEX items_by_key ON items (table_alias, key);
CREATE INDEX writes_in_order ON writes (wave, batch_key);
CREATE INDEX changes_by_group ON changes (group_id);
CREATE INDEX rejected ON changes (id) WHERE state = 2;
CREATE INDEX groups_by_size ON change_groups (changes DESC);
COMMIT;
