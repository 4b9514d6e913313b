-- Hash rules
[exact] SELECT * FROM users WHERE id = ?{7}
[exact] SELECT * FROM users WHERE id = ?{4000}
[exact] SELECT * FROM samples
[exact] SELECT * FROM samples WHERE id = ?{-8}
[exact] SELECT u.name AS who, u.id + 1, 'x' FROM users AS u WHERE ?{7} = u.id
SELECT id FROM users WHERE id IN (?{1}, ?{2}, ?{2}, ?{NULL}, 400)
SELECT id FROM users WHERE id NOT IN (?{1}, 2)
SELECT id FROM users WHERE id NOT IN (1, ?{NULL})
SELECT id FROM users WHERE id BETWEEN ?{3} AND ?{4}
SELECT id FROM users WHERE id BETWEEN ?{9} AND ?{2}
SELECT id FROM users WHERE id NOT BETWEEN 3 AND 38
SELECT id FROM users WHERE id = ?{1} OR id = ?{6} OR age = ?{67}
SELECT id FROM users WHERE (id = 1 OR id = 2) AND (id = 2 OR id = 3)
SELECT id FROM users WHERE id = 1 AND id = 2
SELECT id FROM users WHERE NOT id = ?{1}
SELECT id FROM users WHERE NOT (id <> 5)
SELECT id FROM users WHERE id = 1 XOR id = 2
SELECT id FROM users WHERE id <=> ?{6}
SELECT id FROM users WHERE id <=> ?{NULL}
SELECT id FROM users WHERE id = ?{NULL}
SELECT id FROM users WHERE id = 1 IS FALSE
SELECT id FROM users WHERE id = 1 = 0
SELECT id FROM users WHERE (id = 1) IN (0)
SELECT id FROM users WHERE id = ?{1} + 1
SELECT id FROM users WHERE id - 1 = ?{5}
SELECT id FROM users WHERE id = 2 | 1
SELECT id FROM users WHERE id = age
SELECT id FROM users WHERE id IN (3, age)
SELECT id FROM users WHERE id = 1 || id = 2
SELECT id FROM users WHERE id = 1 && age = 18
SELECT id FROM users WHERE id BETWEEN 1 AND 2 = 0
SELECT id FROM users WHERE (id, age) = (?{2}, 25)
SELECT id FROM users WHERE (id, age) IN ((1, 18), (?{3}, 25))
SELECT id FROM users WHERE CASE WHEN id = 1 THEN 0 ELSE 1 END
SELECT age AS id FROM users WHERE id = 5
SELECT id AS n, age AS id FROM users HAVING id = 25
SELECT * FROM addresses WHERE user_id = ?{4} AND n = ?{2}
SELECT * FROM orders WHERE id = ?{1017}
SELECT id FROM users WHERE id = 3 FOR UPDATE
SELECT id FROM users WHERE id IN (3, 4) LOCK IN SHARE MODE
SELECT id FROM users FORCE INDEX (age) WHERE id = 3
SET @key = 6
    SELECT id FROM users WHERE id = @key
    SET @key = 7
    SELECT id FROM users WHERE id = @key

-- The server converts a key before it compares
SELECT id FROM users WHERE id = ?{'7'}
SELECT id FROM users WHERE id = ?{' 7'}
SELECT id FROM users WHERE id = ?{'7 '}
SELECT id FROM users WHERE id = ?{'007'}
SELECT id FROM users WHERE id = ?{'7 dwarfs'}
SELECT id FROM users WHERE id = ?{'0.7e1'}
SELECT id FROM users WHERE id = ?{7.0}
SELECT id FROM users WHERE id = ?{6.5}
SELECT id FROM users WHERE id = ?{7e0}
SELECT id FROM users WHERE id = '1' '1'
SELECT id FROM users WHERE id = 0x07
SELECT id FROM users WHERE id = b'111'
SELECT id FROM users WHERE id = TRUE
SELECT id FROM users WHERE id = - -7
SELECT id FROM users WHERE id = +(7)
SELECT id FROM users WHERE id = _latin1 '7'
SELECT id FROM users WHERE id = ?{18446744073709551615}
SELECT id FROM users WHERE id < 99999999999999999999999
SELECT id FROM users WHERE id IN (?{'1'}, ?{2.0}, ?{3e0}, 4)
SELECT id FROM samples WHERE id = -8
SELECT id FROM samples WHERE id = ?{'-8'}

-- Range rules
SELECT * FROM invoices WHERE id IN (?{0}, ?{99}, ?{100}, ?{199}, ?{200}, ?{399}, ?{400}, ?{-1})
SELECT id FROM invoices WHERE id < ?{100}
SELECT id FROM invoices WHERE id <= ?{100}
SELECT id FROM invoices WHERE id > ?{199}
SELECT id FROM invoices WHERE id >= ?{199}
SELECT id FROM invoices WHERE ?{200} >= id AND ?{99} <= id
SELECT id FROM invoices WHERE id < ?{100.5} AND id > ?{98.5}
SELECT id FROM invoices WHERE id > ?{'390'} OR id < ?{1e1}
SELECT id FROM invoices WHERE id BETWEEN ?{-50} AND ?{5000}
SELECT id FROM invoices WHERE NOT id < 300
SELECT id FROM invoices WHERE id <> 200
SELECT id FROM invoices WHERE id LIKE '%99'

-- Keys without a sub-table
[exact] SELECT * FROM invoices WHERE id = ?{400}
[exact] SELECT * FROM events WHERE at = ?{'2030-01-01'}
SELECT COUNT(*), MAX(amount) FROM invoices WHERE id > ?{1000}
SELECT missing FROM invoices WHERE id = ?{400}
UPDATE invoices SET note = 'x' WHERE id = ?{400}
DELETE FROM invoices WHERE id < ?{0}
[error 1526] INSERT INTO invoices (id) VALUES (?{400})
[error 1526] INSERT INTO invoices (id) VALUES (1), (201), (?{-1})
[error 1526] INSERT INTO events (id, at) VALUES (90, ?{'2025-01-01'})
INSERT INTO invoices (id) VALUES (?{NULL})

-- Date rules
SELECT id FROM events WHERE at = ?{'2024-07-01'}
SELECT id FROM events WHERE at = ?{'2024-06-30 23:59:59'}
SELECT id FROM events WHERE at = ?{20240701}
SELECT id FROM events WHERE at = ?{20240630235959}
SELECT id FROM events WHERE at = ?{'24/7/1'}
SELECT id FROM events WHERE at = ?{'2024-07-01T00:00:00'}
SELECT id FROM events WHERE at = TIMESTAMP '2024-07-01 00:00:00'
SELECT id FROM events WHERE at >= DATE '2024-10-01'
SELECT id FROM events WHERE at < ?{'2024-07-01'}
SELECT id FROM events WHERE at <= ?{'2024-07-01'}
SELECT id FROM events WHERE at > ?{'2024-06-30 23:59:58.5'}
SELECT id FROM events WHERE at BETWEEN ?{'2024-03-15'} AND ?{'2024-07-01'}
SELECT id FROM events WHERE at >= '2024-07-01' - INTERVAL 1 SECOND
SELECT id FROM events WHERE at < '2024-01-01' + INTERVAL 8 MONTH
SELECT id FROM events WHERE DATE(at) = ?{'2024-06-30'}
SELECT id FROM events WHERE at < NOW()
INSERT INTO events (id, at) VALUES (90, ?{'2024-06-30 23:59:59.7'}), (91, ?{20241001}), (92, ?{'24-3-31'})
    SELECT id FROM events WHERE at = '2024-07-01'
    SELECT id FROM events WHERE at = '2024-06-30 23:59:59'
    SELECT id FROM events WHERE at IN ('2024-10-01', '2024-03-31')

-- A string key that is hashed by its bytes still compares by its collation
SELECT * FROM tags WHERE label = ?{'GREEN'}
SELECT * FROM tags WHERE label = ?{'cafe'}
SELECT * FROM tags WHERE label = ?{'red  '}
SELECT * FROM tags WHERE label IN (?{'it''s'}, ?{''}, 'a\\b')
SELECT * FROM tags WHERE label = ?{7}
SELECT * FROM tags WHERE label > ?{'c'}
UPDATE tags SET uses = 100 WHERE label = ?{'RED'}
DELETE FROM tags WHERE label = ?{'green'}
INSERT INTO tags VALUES (?{'red'}, 1)
INSERT INTO tags VALUES (?{42}, 1), ('line\nbreak', 2), (CONCAT('a', 'b'), 3)

-- Unsharded and global tables
[exact] SELECT * FROM products WHERE id = ?{3}
[exact] SELECT * FROM products ORDER BY price DESC LIMIT ?{3}
[exact] SELECT * FROM countries ORDER BY code
SELECT category, COUNT(*) FROM products GROUP BY category
SELECT u.name, c.name FROM users u JOIN countries c ON c.code = u.country WHERE u.id = ?{2}
SELECT u.name, o.id FROM users u JOIN orders o ON o.user_id = u.id WHERE u.id = ?{2}
SELECT * FROM nowhere
SELECT 1 + ?{1}, DATABASE()

-- Names
[exact] SELECT shop.users.id, users.name, `shop`.`users`.`age` FROM shop.users WHERE shop.users.id = ?{9}
[exact] SELECT shop.users.* FROM `shop` . `users` WHERE `id` = ?{9}
[exact] SELECT users.* FROM users WHERE ID = ?{9}
[exact] SELECT shop.products.title FROM shop.products WHERE products.id = ?{9}
SELECT orders.id FROM users orders WHERE orders.id = 9
SELECT users.id FROM users u WHERE u.id = 9
SELECT 'users', "FROM users", name users FROM users WHERE id = 9
SELECT users.id + 1, (shop.users.id) * 2 FROM users WHERE id = 9
SELECT id FROM users_1
SELECT id FROM USERS WHERE id = 1

-- Comments
/* id = 1 */ SELECT /* FROM orders */ id FROM /**/ users WHERE /* id = 2 AND */ id = ?{3} -- OR id = 4
SELECT id FROM users WHERE id = 3 # OR id = 4
SELECT id FROM users WHERE id = 3--4
SELECT id FROM users WHERE id < 3--#4
SELECT id FROM users WHERE id = 3 /*! OR id = 4 */
SELECT id FROM users WHERE id = 3 /*!50100 OR id = 4 */
SELECT id FROM users WHERE id = 3 /*!80000 OR id = 4 */
SELECT id FROM users WHERE id = 3 /*!99999 OR id = 4 */
SELECT id FROM users WHERE id = 3 /*M! OR id = 4 */
SELECT id FROM users WHERE id = 3 /*T! OR id = 4 */
SELECT id FROM users WHERE id = 3 /*! + 3 */
SELECT /*+ MAX_EXECUTION_TIME(60000) */ id FROM users WHERE id = ?{3}
SELECT id FROM users WHERE id = 3;
SELECT id FROM users WHERE id = 3; SELECT 2
SELECT id FROM users WHERE id = 'open

-- One text means different things under different settings
SELECT id FROM users WHERE "id" = 5
    SET sql_mode = 'ANSI_QUOTES'
    SELECT id FROM users WHERE "id" = 5
    SELECT "name" FROM "shop"."users" WHERE id = 6
SELECT id FROM users WHERE id = 1 || 2
    SET sql_mode = 'PIPES_AS_CONCAT'
    SELECT id FROM users WHERE id = 1 || 2
SELECT id FROM users WHERE NOT id BETWEEN 1 AND 38
    SET sql_mode = 'HIGH_NOT_PRECEDENCE'
    SELECT id FROM users WHERE NOT id BETWEEN 1 AND 38
[text] SELECT id FROM users WHERE id = 2 AND name <> '\' OR id = 3 -- '
    SET sql_mode = 'NO_BACKSLASH_ESCAPES'
    SELECT id FROM users WHERE id = 2 AND name <> '\' OR id = 3 -- '
    INSERT INTO tags VALUES ('new\n', 1)
SET sql_mode = 'IGNORE_SPACE'
    SELECT COUNT (*) FROM users
SET NAMES latin1
    [exact] SELECT name FROM users WHERE id = ?{6}
    [exact] SELECT words, latin FROM samples
    INSERT INTO tags VALUES (?{'naïve'}, 1)
SET NAMES gbk
    [exact] SELECT * FROM addresses WHERE user_id = ?{3}
SET character_set_results = NULL
    [exact] SELECT words, latin FROM samples
SET time_zone = '+05:30'
    [exact] SELECT stamp FROM samples WHERE id = ?{4}
    [exact] SELECT stamp FROM samples
SET sql_select_limit = 0
    SELECT id FROM users WHERE id = ?{3}
    SELECT id FROM users
[error 1235] SET character_set_results = utf16
SET collation_connection = utf8mb4_bin
    SELECT * FROM tags WHERE label = ?{'RED'}
SET character_set_connection = latin1
    INSERT INTO tags VALUES (?{'é日'}, 1)
[error 1235] SET character_set_connection = utf16
    [error 1235] SET collation_connection = ucs2_bin
    INSERT INTO addresses VALUES (70, 1, 'a'), (72, 1, 'b')
SET NAMES binary
    [exact] SELECT * FROM tags WHERE label = ?{'café'}
    INSERT INTO tags VALUES (?{'déjà'}, 1)
SET sql_safe_updates = 1
    DELETE FROM addresses
    UPDATE addresses SET city = 'x' WHERE user_id IN (?{1}, ?{2})
[mariadb] SET sql_auto_is_null = 1
    SELECT id FROM tickets WHERE id IS NULL

-- What a statement leaves for the next
SELECT id FROM users WHERE id = ?{6}
    SELECT FOUND_ROWS(), ROW_COUNT()
    SELECT id FROM users WHERE id = ?{600}
    SELECT FOUND_ROWS()
    UPDATE users SET age = 1 WHERE id < ?{7}
    SELECT ROW_COUNT()
[exact] SELECT id FROM users WHERE id = 6 AND name = 0
    SHOW WARNINGS
    SELECT id FROM users WHERE id = 6
    SHOW WARNINGS

-- Conditions that look like a test of the key and are not
SELECT u.id, a.n FROM users u LEFT JOIN addresses a ON a.user_id = u.id AND u.id = ?{2}
SELECT u.id, a.n FROM users u LEFT JOIN addresses a ON a.user_id = u.id AND a.user_id = ?{2}
SELECT u.id, a.n FROM users u RIGHT JOIN addresses a ON a.user_id = u.id AND a.user_id = ?{2}
SELECT u.id FROM users u LEFT JOIN addresses a ON a.user_id = u.id WHERE a.user_id <=> NULL
SELECT id FROM users WHERE EXISTS (SELECT 1 FROM products WHERE id = ?{2})
SELECT id FROM users WHERE NOT EXISTS (SELECT 1 FROM products WHERE users.id = ?{2})
SELECT id FROM (SELECT age AS id FROM users) t WHERE id = ?{25}
SELECT id FROM (SELECT id FROM users ORDER BY id LIMIT 3) t WHERE id = ?{7}
SELECT id FROM users WHERE id = 1 UNION ALL SELECT id FROM users WHERE id = 2
SELECT a.id, b.id FROM users a, users b WHERE a.id = ?{1} AND b.id = ?{5}
SELECT a.id, b.id FROM users a, users b WHERE a.id = ?{1} AND b.id = ?{4}
WITH users AS (SELECT 99 AS id) SELECT id FROM users WHERE id = 99
SELECT id FROM users WHERE ! id = 0
SELECT id FROM users WHERE id = 1 IN (0)
SELECT id FROM users WHERE 1 = id = 0
SELECT id FROM users WHERE 0 = 1 = id
SELECT id FROM users WHERE 2 < id < 1
SELECT id FROM users WHERE id = 2 BETWEEN 0 AND 5
SELECT id FROM users WHERE id = 2 LIKE 2
SELECT id FROM users WHERE id IN (2) IS NOT TRUE
SELECT id FROM users WHERE id = ANY (SELECT 2 UNION SELECT 3)
SELECT id FROM users WHERE id = '1' COLLATE utf8mb4_bin
SELECT id FROM users WHERE BINARY id = '12'
SELECT id FROM users WHERE id = N'12'
SELECT id FROM users WHERE id = ~18446744073709551610
SELECT id FROM users WHERE id = {x 5}
SELECT id FROM events WHERE at = {d '2024-07-01'}
SELECT id FROM users WHERE _rowid = 5
