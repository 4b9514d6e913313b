-- Query syntax that the parser lacks, or that only one of the servers has.
[mysql] SELECT d.a, b FROM (SELECT age, id FROM users) AS d (a, b) WHERE b < 9
[mysql] SELECT id FROM (SELECT age, id FROM users) d (id, age) WHERE id = 25
[mysql] SELECT u.name FROM (VALUES ROW(1), ROW(2)) v (n) JOIN users u ON u.id = v.n
[mysql] SELECT u.id, l.total FROM users u, LATERAL (SELECT total FROM orders o WHERE o.user_id = u.id ORDER BY id LIMIT 1) l
[mysql] SELECT u.id, l.n FROM users u JOIN LATERAL (SELECT COUNT(*) FROM invoices WHERE user_id = u.id) l (n) ON l.n > 0
[mysql] SELECT u.id, o.id, p.id FROM users u JOIN orders o ON o.user_id = u.id JOIN products p ON p.id = o.product_id FOR UPDATE OF o, p NOWAIT
[mysql] TABLE users ORDER BY age, id LIMIT 3
[mysql] SELECT id, JSON_VALUE(doc, '$.a[1]' RETURNING DECIMAL(4,2) DEFAULT '0' ON EMPTY NULL ON ERROR) FROM samples ORDER BY 2, 1
[mysql] SELECT id, CAST(stamp AT TIME ZONE '+00:00' AS DATETIME(3)) FROM samples ORDER BY id
[mysql] SELECT ST_NumGeometries(ST_Collect(POINT(id, id))) FROM users
[mysql] SELECT status, GROUPING(status), COUNT(*) FROM orders GROUP BY status WITH ROLLUP ORDER BY 3, 1
[mysql] SELECT id FROM samples ORDER BY doc->>'$.b', id
[mariadb] SELECT country, GROUP_CONCAT(id ORDER BY id DESC LIMIT 2) FROM users GROUP BY country
[mariadb] SELECT GROUP_CONCAT(DISTINCT age ORDER BY age SEPARATOR '|' LIMIT 1, 3) FROM users
[mariadb] SELECT JSON_ARRAYAGG(DISTINCT age ORDER BY age DESC LIMIT 3) FROM users
[mariadb] SELECT id FROM users ORDER BY id OFFSET ?{3} ROWS FETCH NEXT ?{2} ROWS ONLY
[mariadb] SELECT id FROM users ORDER BY id DESC OFFSET 37 ROWS
[mariadb] SELECT age FROM users ORDER BY age DESC FETCH FIRST 1 ROW WITH TIES
[mariadb] SELECT id FROM users UNION SELECT id FROM invoices ORDER BY id FETCH FIRST 3 ROWS ONLY
[mariadb] SELECT DISTINCT country, MEDIAN(age) OVER (PARTITION BY country) FROM users
[mariadb] SELECT DISTINCT PERCENTILE_DISC(0.9) WITHIN GROUP (ORDER BY balance DESC) OVER () FROM users
[mariadb] WITH v (n) AS (VALUES (1), (2)) SELECT name FROM v JOIN users ON id = n
[mariadb] SELECT id AS rank, age groups FROM users ORDER BY groups, rank LIMIT 4
[mariadb] SELECT SUM(CAST(balance AS INT)) FROM users
[mariadb] SELECT id FROM users WHERE age = 18 LOCK IN SHARE MODE NOWAIT
[mariadb] SELECT country, COUNT(*) FROM users GROUP BY country DESC LIMIT 2
SELECT u.name, j.place FROM JSON_TABLE(?{'[3, 6]'}, '$[*]' COLUMNS (place FOR ORDINALITY, n INT PATH '$')) j JOIN users u ON u.id = j.n
SELECT s.id, j.v FROM samples s, JSON_TABLE(doc, '$.a[*]' COLUMNS (v VARCHAR(9) PATH '$' NULL ON EMPTY)) AS j
SELECT i.id, SUM(j.v) FROM invoices i JOIN users u ON u.id = i.user_id LEFT JOIN JSON_TABLE(JSON_ARRAY(u.age, i.id), '$[*]' COLUMNS (v INT PATH '$')) j ON v > 20 GROUP BY i.id
SELECT id FROM users WHERE email LIKE 'u1!_%' ESCAPE ?{'!'} OR name LIKE 'a%' ESCAPE CHAR(33)
SELECT id FROM users WHERE name SOUNDS LIKE 'bop'
SELECT id, SUM(age) OVER w, LAG(id, 2) OVER w FROM users WINDOW w AS (ORDER BY id) ORDER BY id LIMIT 5
SELECT u.id, o.id FROM { OJ users u LEFT OUTER JOIN orders o ON o.user_id = u.id } WHERE u.age = 67
[unordered] SELECT u.id FROM users u FORCE INDEX (age) JOIN invoices i IGNORE INDEX FOR ORDER BY (PRIMARY) ON i.user_id = u.id WHERE age = 25

-- None of that syntax hides a table from the hub.
[error 1044] SELECT * FROM JSON_TABLE((SELECT JSON_ARRAY(secret) FROM other.secrets), '$[*]' COLUMNS (v TEXT PATH '$')) j
[error 1044] SELECT * FROM (SELECT secret FROM other.secrets) d (a)
[error 1044] SELECT GROUP_CONCAT((SELECT secret FROM other.secrets) LIMIT 1) FROM users
SELECT COUNT(*) FROM (SELECT 1) d JOIN (users)
SELECT COUNT(*) FROM users WHERE ((SELECT 25) IN (age, id))

-- What is refused.
[mariadb] [error 1235] SELECT id FROM users LIMIT ROWS EXAMINED 100
[mariadb] [error 1235] SELECT id FROM users FOR SYSTEM_TIME ALL
[mariadb] [error 1235] WITH RECURSIVE r (n) AS (SELECT id FROM users UNION SELECT n FROM r) CYCLE n RESTRICT SELECT * FROM r
[error 1235] SELECT DEFAULT(balance), RANK() OVER (ORDER BY id) FROM users
[mysql] [error 1235] WITH w AS (SELECT id, RAND() AS r FROM users) SELECT * FROM w a JOIN w b USING (id)
