-- Queries over the tables of sql_data.py, each with its rows after "----". Every one runs on files, the local store
-- and dynalite, with pushdown on and off. "reads" gives the routes taken on a live store, in order.

-- a key
-- reads: GetItem
SELECT name FROM blog WHERE PK = 'USER#1' AND SK = 'PROFILE';
----
{"name":"Ada"}

-- a capture
-- reads: GetItem
SELECT userId, name FROM user WHERE userId IN ('2', '3', 'none');
----
{"userId":"2","name":"Bo"}
{"userId":"3","name":"Cy"}

-- a number is cast, so it cannot pick a key that is text
-- reads: Scan
SELECT name FROM user WHERE userId = 4;
----
{"name":"Di"}
{"name":"Padded"}

-- text is cast too
-- reads: Scan
SELECT id FROM odd WHERE id = '02';
----
{"id":2}

-- a constant expression
-- reads: GetItem
SELECT name FROM blog WHERE PK = 'USER#' || 1 AND SK = upper('profile');
----
{"name":"Ada"}

-- a prefix of the sort key
-- reads: Query
SELECT SK FROM blog WHERE PK = 'POST#a' AND SK LIKE 'COMMENT#%';
----
{"SK":"COMMENT#1"}
{"SK":"COMMENT#2"}
{"SK":"COMMENT#3"}

-- a pattern that asks for more than its prefix, under a limit
-- reads: Query
SELECT SK FROM blog WHERE PK = 'POST#a' AND SK LIKE 'COM_ENT%3' LIMIT 1;
----
{"SK":"COMMENT#3"}

-- the last of a partition
-- reads: Query
SELECT SK FROM blog WHERE PK = 'POST#a' AND SK < 'META' ORDER BY SK DESC LIMIT 2;
----
{"SK":"COMMENT#3"}
{"SK":"COMMENT#2"}

-- an alias hides the sort key from ORDER BY
-- reads: Query
SELECT -likes AS SK FROM blog WHERE PK = 'POST#a' ORDER BY SK LIMIT 1;
----
{"SK":-9}

-- keys that DynamoDB would refuse
SELECT count(*) AS n FROM blog WHERE PK IN ('', repeat('x', 3000)) OR (PK = 'POST#a' AND SK BETWEEN 'Z' AND 'A');
----
{"n":0}

-- an empty key
-- reads: Query
SELECT count(*) AS n FROM blog WHERE PK = '';
----
{"n":0}

-- an empty bound
-- reads: Query
SELECT count(*) AS n FROM blog WHERE PK = 'POST#a' AND SK > '';
----
{"n":4}

-- an index that is sure to be complete
-- reads: Query on byAuthor
SELECT postId FROM post WHERE authorId = 'U#1';
----
{"postId":"a"}
{"postId":"b"}

-- a sparse index is not used for items that it may lack
-- reads: Scan
SELECT postId FROM post WHERE status = 'draft';
----
{"postId":"b"}
{"postId":"d"}

-- but it is once its sort key must exist
-- reads: Query on byStatus
SELECT postId FROM post WHERE status = 'draft' AND likes > 0;
----
{"postId":"b"}

-- or when it is named
-- reads: Scan on byStatus
SELECT PK FROM blog.byStatus WHERE status <> 'live';
----
{"PK":"POST#b"}

-- a user's posts
-- reads: GetItem, Query on byAuthor
SELECT p.title FROM user u JOIN post p ON p.authorId = 'U#' || u.userId WHERE u.userId = '1';
----
{"title":"Engines"}
{"title":"Notes"}

-- the same with bare names
-- reads: GetItem, Query on byAuthor
SELECT title FROM user JOIN post ON authorId = 'U#' || userId WHERE userId = '2';
----
{"title":"Stale"}

-- the same from a CTE
-- reads: GetItem, Query on byAuthor
WITH u AS (FROM user WHERE userId = '2') SELECT p.title FROM u JOIN post p ON p.authorId = 'U#' || u.userId;
----
{"title":"Stale"}

-- a key from outside a CTE
-- reads: GetItem
WITH p AS (SELECT * FROM post) SELECT title, name FROM p WHERE postId = 'c';
----
{"title":"Stale","name":null}

-- and from outside a subquery, whose row then gives a join its key
-- reads: GetItem, GetItem
SELECT u.name FROM (SELECT postId, authorId FROM post) p JOIN user u ON p.authorId = 'U#' || u.userId
WHERE p.postId = 'c';
----
{"name":"Bo"}

-- but not into a CTE that is read twice
WITH p AS (FROM post) SELECT title, (SELECT count(*) FROM p) AS n FROM p WHERE postId = 'c';
----
{"title":"Stale","n":4}

-- even by its name in text
WITH p AS (FROM post) SELECT title, (SELECT count(*) FROM query_table('p')) AS n FROM p WHERE postId = 'c';
----
{"title":"Stale","n":4}

-- nor past a window
SELECT n FROM (SELECT postId, count(*) OVER () AS n FROM post) WHERE postId = 'c';
----
{"n":4}

-- nor past a limit
SELECT postId FROM (FROM post ORDER BY postId LIMIT 1) WHERE postId = 'c';
----

-- nor past DISTINCT ON
SELECT postId FROM (SELECT DISTINCT ON (authorId) postId FROM post ORDER BY postId) WHERE postId = 'b';
----

-- nor past an as-of join
SELECT a.id FROM odd a ASOF JOIN (FROM odd) b ON a.id > b.id WHERE b.id = 1;
----
{"id":2}

-- nor to a name that the subquery gives to something else
SELECT likes FROM (SELECT title AS postId, likes FROM post WHERE postId <> '') WHERE postId = 'Stale';
----
{"likes":2}

-- a subquery that computes the column gives no keys
SELECT p.title FROM (SELECT '2' AS userId FROM user WHERE PK = 'USER#1' AND userId <> '') u
JOIN post p ON p.authorId = 'U#' || u.userId;
----
{"title":"Stale"}

-- nor does one that replaces it
SELECT p.title FROM (SELECT * REPLACE ('2' AS userId) FROM user WHERE PK = 'USER#1') u
JOIN post p ON p.authorId = 'U#' || u.userId;
----
{"title":"Stale"}

-- a post's author
-- reads: GetItem, GetItem
SELECT u.name FROM post p JOIN user u ON p.authorId = 'U#' || u.userId WHERE p.postId = 'c';
----
{"name":"Bo"}

-- the same with no rules
-- reads: GetItem, GetItem
SELECT u.name FROM blog p JOIN blog u ON u.PK = replace(p.authorId, 'U#', 'USER#') AND u.SK = 'PROFILE'
WHERE p.PK = 'POST#c' AND p.SK = 'META';
----
{"name":"Bo"}

-- a join from no rows
-- reads: GetItem, GetItem
SELECT p.title, u.name FROM user u JOIN post p ON p.authorId = 'U#' || u.userId WHERE u.userId = 'none';
----

-- the NULLs of an outer join can make a key too
SELECT p.postId, b.name FROM post p LEFT JOIN user a ON a.userId = '1' AND p.postId = 'a'
JOIN user b ON b.userId = coalesce(a.userId, '3') WHERE p.postId IN ('a', 'b');
----
{"postId":"a","name":"Ada"}
{"postId":"b","name":"Cy"}

-- an anti join keeps its left side whole
SELECT userId FROM user u ANTI JOIN post p ON p.authorId = 'U#' || u.userId AND u.userId = '1' WHERE name < 'D';
----
{"userId":"2"}
{"userId":"3"}

-- WHERE cannot see the right side of a semi join
SELECT name FROM user SEMI JOIN blog other ON other.authorName = user.name WHERE SK = 'PROFILE' AND PK = 'USER#1';
----
{"name":"Ada"}

-- an as-of join takes the nearest row before WHERE does
SELECT a.id FROM odd a ASOF JOIN odd b ON a.id > b.id WHERE b.id = 1;
----
{"id":2}

-- one scan for a table that is named twice
-- reads: Scan
SELECT p.postId FROM post p JOIN user u ON p.authorId = 'U#' || u.userId WHERE p.authorName <> u.name;
----
{"postId":"c"}

-- the findings
SELECT rule, kind, key.PK, path, found, expected FROM drift;
----
{"rule":"post-author","kind":"stale","PK":"POST#c","path":"authorName","found":"Old Bo","expected":"Bo"}

-- a name that the rows of a subquery lack is still the subquery's
SELECT (SELECT count(name) FROM blog WHERE PK = 'POST#a') AS n FROM user WHERE userId = '1';
----
{"n":0}

-- a name that no row of the subquery's entity has is the outer query's
SELECT (SELECT count(*) FROM post WHERE authorId = 'U#1' AND authorName = name) AS n FROM user WHERE userId = '1';
----
{"n":2}

-- an alias in WHERE
SELECT id * 10 AS ten FROM odd WHERE ten = 20;
----
{"ten":20}

-- UNION pairs the same columns, whatever each side read
SELECT name, title FROM (
  SELECT * FROM blog WHERE PK = 'USER#1' UNION ALL SELECT * FROM blog WHERE PK = 'POST#b');
----
{"name":"Ada","title":null}
{"name":null,"title":"Notes"}

-- 38 digits
SELECT big, big - 1 AS less FROM odd WHERE big = 12345678901234567890123456789012345678;
----
{"big":12345678901234567890123456789012345678,"less":12345678901234567890123456789012345677}

-- numbers that a double cannot tell apart
SELECT id FROM odd WHERE big IN (9007199254740993);
----
{"id":2}

-- exact sums
SELECT sum(price) AS total, sum(price * 3) AS thrice FROM odd;
----
{"total":0.3,"thrice":0.9}

-- too wide for one decimal type
SELECT id, wide FROM odd WHERE wide IS NOT NULL;
----
{"id":1,"wide":0.00000000000000000000000000000000000001}
{"id":2,"wide":100000000000000000000000000000000000000000000000000}

-- a fraction of 38 digits, and a literal that DynamoDB could not hold
-- reads: GetItem
SELECT 0.12345678901234567890123456789012345678 AS fraction FROM odd WHERE id = 1 AND price < 1e300;
----
{"fraction":0.12345678901234567890123456789012345678}

-- mixed types
SELECT id, mixed FROM odd;
----
{"id":1,"mixed":"5"}
{"id":2,"mixed":5}
{"id":3,"mixed":true}
{"id":4,"mixed":{"k":[1,"x"]}}
{"id":5,"mixed":null}

-- a mixed attribute equals only its own type
SELECT (SELECT list(id) FROM odd o WHERE o.mixed = '5') AS as_text,
       (SELECT list(id) FROM odd o WHERE o.mixed IN (5, -1)) AS as_number;
----
{"as_text":[1],"as_number":[2]}

-- text that no value of a mixed attribute equals
SELECT id FROM odd WHERE mixed = 'other' OR mixed = true;
----
{"id":3}

-- an attribute that only the last item has
SELECT id, "last" FROM (SELECT * FROM odd) WHERE "last" IS NOT NULL;
----
{"id":5,"last":"here"}

-- name beside Name
SELECT id, name, Name, o.Name AS again FROM odd o WHERE id < 4;
----
{"id":1,"name":"lower","Name":"Upper","again":"Upper"}
{"id":2,"name":null,"Name":"Only upper","again":"Only upper"}
{"id":3,"name":"only lower","Name":null,"again":null}

-- the same in a row that has only one
-- reads: GetItem
SELECT name, Name FROM odd WHERE id = 2;
----
{"name":null,"Name":"Only upper"}

-- the same through a subquery, and inside a map
SELECT Name, cased.k, cased.K FROM (SELECT * FROM odd) WHERE name = 'lower';
----
{"Name":"Upper","k":1,"K":2}

-- an attribute that no item has
SELECT count(nothing) AS n, sum(o.nothing) AS total, max(nowhere.deep[1].er) AS deep FROM odd o;
----
{"n":0,"total":null,"deep":null}

-- an attribute named like a function of DuckDB's
SELECT user FROM odd WHERE id = 1;
----
{"user":null}

-- maps are printed as they are, whatever keys each has
SELECT id, address FROM odd WHERE id < 3;
----
{"id":1,"address":{"city":"Bern","geo":{"lat":46.9},"zip":null}}
{"id":2,"address":{"city":"Chur"}}

-- nested paths
SELECT address.city, address.geo.lat, lines[1].sku FROM odd WHERE id < 3;
----
{"city":"Bern","lat":46.9,"lines[1].sku":"a"}
{"city":"Chur","lat":null,"lines[1].sku":null}

-- a nested path that the row read lacks
-- reads: GetItem
SELECT address.geo.lat FROM odd WHERE id = 2;
----
{"lat":null}

-- unnest
SELECT id, line.sku, line.qty FROM odd, unnest(lines) AS l(line);
----
{"id":1,"sku":"a","qty":2}
{"id":1,"sku":"b","qty":null}

-- unnest of an attribute that the row read lacks
SELECT line.sku FROM odd, unnest(lines) AS l(line) WHERE id = 3;
----

-- sets, binary, empty text and NULL
SELECT tags, bytes, empty, nil FROM odd WHERE id = 3;
----
{"tags":["x","y"],"bytes":"AP8=","empty":"","nil":null}

-- a map keyed by data
SELECT seats['s299'] AS seat, cardinality(seats) AS n FROM odd WHERE id = 4;
----
{"seat":299,"n":300}

-- the raw item
SELECT _item FROM odd WHERE id = 5;
----
{"_item":{"id":{"N":"5"},"last":{"S":"here"}}}

-- a pivot that finds its own columns
PIVOT (SELECT status FROM post) ON status USING count(*);
----
{"draft":2,"live":2}

-- types that DuckDB prints
SELECT DATE '2020-01-02' AS day, [DATE '2020-01-02'] AS days, 'inf'::DOUBLE AS far, 1 AS a, 2 AS a, 3 AS rowid;
----
{"day":"2020-01-02","days":["2020-01-02"],"far":"inf","a":1,"a_1":2,"rowid":3}

-- the same inside others, and a struct with no names
SELECT {'on': DATE '2020-01-02', 'n': 9007199254740993, 'b': 'a'::BLOB} AS s, MAP {1: 'x'} AS m, (1, 'a') AS pair;
----
{"s":{"on":"2020-01-02","n":9007199254740993,"b":"YQ=="},"m":{"1":"x"},"pair":{"1":1,"2":"a"}}

-- a summary has no least or greatest of mixed types
SUMMARIZE SELECT mixed FROM odd WHERE id < 3;
----
{"column_name":"mixed","column_type":"JSON","min":null,"max":null,"approx_unique":2,"avg":null,"std":null,"q25":null,"q50":null,"q75":null,"count":2,"null_percentage":0}
