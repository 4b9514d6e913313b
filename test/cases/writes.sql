-- Rows for several sub-tables.
[exact] INSERT INTO users (id, name) VALUES (?{101}, 'a'), (?{102}, 'b'), (103, 'c'), (104, 'd'), (105, 'e')
[exact] INSERT INTO users (id, name) VALUES (101, 'a'), (102, 'b'), (7, 'taken'), (104, 'd')
[exact] INSERT IGNORE INTO users (id, name) VALUES (101, 'a'), (6, 'taken'), (7, 'taken'), (104, 'd'), (108, 'e')
    [unordered] SHOW WARNINGS
[exact] INSERT INTO users (id, name) VALUES (1, 'a'), (2, 'b'), (103, 'c'), (5, 'e') ON DUPLICATE KEY UPDATE name = CONCAT(VALUES(name), name)
[exact] REPLACE INTO invoices (id, note) VALUES (10, 'a'), (11, 'b'), (399, 'c'), (250, 'd'), (251, 'e')
[mysql] [exact] INSERT INTO invoices (id, note) VALUES (10, 'a'), (311, 'b') AS new ON DUPLICATE KEY UPDATE note = new.note
SET sql_mode = ''
    [exact] INSERT INTO invoices (id, amount) VALUES (1, 1), (301, 'x'), (2, 2), (302, 1e20)
    [unordered] SHOW WARNINGS
[error 1526] INSERT INTO invoices (id) VALUES (1), (400)
INSERT INTO users (id, name) VALUES (101, 'a'), (102)
INSERT INTO invoices (user_id, id) VALUES (7, user_id + 300), (8, user_id)
INSERT INTO invoices (id, note) VALUES ((SELECT MAX(id) + 201 FROM users), (SELECT MIN(name) FROM users WHERE id = 4))

-- INSERT ... SELECT.
[exact] INSERT INTO users (id, name, age) SELECT id + ?{200}, UPPER(name), age FROM users WHERE id <= 20
[exact] INSERT INTO invoices SELECT user_id * 8 + 1, user_id, SUM(total), MIN(status + 0) FROM orders GROUP BY user_id
[exact] INSERT IGNORE INTO invoices (id, user_id) SELECT id * 5, id FROM users
[exact] REPLACE INTO invoices (id, user_id) SELECT id * 5, id FROM users
[exact] INSERT INTO invoices (id, amount) SELECT id * 5, balance FROM users ON DUPLICATE KEY UPDATE amount = IFNULL(invoices.amount, 0) + VALUES(amount) + ?{1}
[exact] INSERT INTO products (id, title) SELECT id + 100, name FROM users WHERE age > 30
[exact] INSERT INTO addresses SELECT id, 9, title FROM products
[exact] INSERT INTO countries (code, name) SELECT DISTINCT country, 'new' FROM users WHERE country = 'XX'
[exact] INSERT INTO samples SELECT id + 101, tiny, small, medium, big, ubig, filled, exact, single, approx, fixed, bits, day, clock, moment, stamp, yr, padded, words, latin, cased, story, raw, bytes, lump, size, flags, doc FROM samples
INSERT INTO users (id, name) SELECT id + 30, name FROM users
INSERT INTO users (id, name) SELECT id + 100, email FROM users
INSERT INTO users (id, name) SELECT id + 100 FROM users
[exact] INSERT INTO users (id, name) SELECT id, name FROM users WHERE id > 1000
INSERT INTO users (id, name) WITH RECURSIVE n (i) AS (SELECT 100 UNION ALL SELECT i + 1 FROM n WHERE i < 150) SELECT i, 'n' FROM n

-- UPDATE and DELETE on every sub-table.
[exact] UPDATE orders SET quantity = 2 WHERE status = ?{'paid'}
[exact] UPDATE users u JOIN orders o ON o.user_id = u.id SET o.total = u.balance, u.age = 1 WHERE o.id = 1005
[exact] UPDATE users u JOIN countries c ON c.code = u.country SET u.name = c.name
[exact] UPDATE users SET age = 0 WHERE id IN (1, 2, 3, 4, 5, 6, 7, 8, 9, 10, -11, 999)
[exact] DELETE FROM orders WHERE quantity > ?{3}
[exact] DELETE o, a FROM orders o JOIN addresses a ON a.user_id = o.user_id WHERE a.city = 'lyon'
[exact] DELETE FROM users WHERE NOT EXISTS (SELECT 1 FROM orders WHERE orders.user_id = users.id)
UPDATE orders SET quantity = quantity * 500000000

-- Those that no sub-table can decide alone.
[exact] UPDATE orders SET quantity = 9 ORDER BY total DESC, id LIMIT ?{6}
[exact] UPDATE orders o SET o.quantity = o.quantity + 1, o.total = o.quantity WHERE o.status <> 'new' ORDER BY o.placed, o.id LIMIT 11
[exact] DELETE FROM orders WHERE total > 1 ORDER BY placed DESC, id LIMIT ?{9}
[exact] DELETE FROM shop.orders WHERE orders.product_id IN (SELECT id FROM products WHERE category = 'toys')
[exact] DELETE FROM users WHERE EXISTS (SELECT 1 FROM invoices i WHERE i.user_id = users.id AND i.amount > 50)
[exact] DELETE u FROM users u LEFT JOIN invoices i ON i.user_id = u.id WHERE i.id IS NULL
[exact] DELETE FROM i, p USING invoices i JOIN products p ON p.id = i.user_id
[exact] UPDATE orders o JOIN products p ON p.id = o.product_id SET o.total = p.price * o.quantity
[exact] UPDATE products p JOIN (SELECT product_id, COUNT(*) n FROM orders GROUP BY product_id) t ON t.product_id = p.id SET p.price = t.n
[exact] UPDATE users SET balance = (SELECT MAX(amount) FROM invoices WHERE invoices.user_id = users.id) WHERE id IN (SELECT user_id FROM invoices WHERE amount > 0)
[exact] UPDATE users SET balance = DEFAULT, age = DEFAULT ORDER BY id LIMIT 5
UPDATE users SET age = (SELECT MAX(age) FROM users) WHERE id < 9
UPDATE users SET name = NULL ORDER BY id LIMIT 3
UPDATE users SET age = 1 WHERE name = 5 ORDER BY id LIMIT 3
UPDATE IGNORE users SET age = 1 WHERE name = 5 ORDER BY id LIMIT 3
DELETE FROM users WHERE name = 5 ORDER BY id LIMIT 3
INSERT INTO invoices (id) SELECT id + 300 FROM users WHERE name = 5
INSERT IGNORE INTO users (id, name) VALUES (101, 'a'), (, 'b'), (103, 'c',)
UPDATE users SET age = 0 WHERE id IN (1, 2, 3, 4, 5, 6, 7, 8, 9,)
UPDATE users SET nope = 1 ORDER BY id LIMIT 3
UPDATE users u JOIN invoices i ON i.user_id = u.id SET id = 1
SET @n = 0
    [exact] UPDATE invoices SET user_id = (@n := @n + 1) ORDER BY id DESC
    SELECT @n

-- Rows that move.
[exact] UPDATE users SET id = ?{102} WHERE id = ?{1}
[exact] UPDATE users SET id = 5, name = 'same' WHERE id = 5
[exact] UPDATE users SET id = 105 WHERE id = 5
[exact] UPDATE users SET id = id + 1 ORDER BY id DESC
UPDATE users SET id = id + 1 ORDER BY id
UPDATE users SET id = 2 WHERE id = 1
[exact] UPDATE orders SET user_id = user_id + 1 WHERE quantity < 3
[exact] UPDATE events SET at = at + INTERVAL 4 MONTH WHERE at < '2024-08-01'
[exact] UPDATE tags SET label = UPPER(label)
SET time_zone = '+05:30'
    [exact] UPDATE samples SET id = id + 101
SET NAMES latin1, sql_mode = 'NO_BACKSLASH_ESCAPES,ANSI_QUOTES,STRICT_ALL_TABLES'
    [exact] UPDATE samples SET id = id + 102, words = 'a\'
[error 1526] UPDATE invoices SET id = id + 100 ORDER BY id DESC
[error 1235] UPDATE IGNORE users SET id = id + 1

-- Unique keys that lack the rule key.
[exact] INSERT INTO orders (id, user_id) VALUES (?{1001}, ?{3})
    [exact] INSERT INTO orders (id, user_id) VALUES (?{1001}, ?{4})
    [exact] INSERT INTO orders (id, user_id) VALUES (1001.2, 5)
    [exact] INSERT INTO orders (id, user_id) VALUES (1000 + 1, 6)
INSERT INTO orders (id, user_id) VALUES (2001, 1), (2002, 2), (2001, 3)
[exact] INSERT IGNORE INTO orders (id, user_id) VALUES (2001, 1), (1002, 2), (2001, 3), (1003, 3), (2004, 4)
    [unordered] SHOW WARNINGS
[exact] REPLACE INTO orders (id, user_id) VALUES (1001, 3), (1002, 3), (2001, 1), (2001, 2)
    SELECT * FROM orders WHERE id = ?{2001}
[exact] INSERT INTO orders (id, user_id, quantity) VALUES (1001, 3, 7), (1002, 3, 7), (2001, 1, 7), (2001, 2, 7) ON DUPLICATE KEY UPDATE quantity = quantity + VALUES(quantity)
[exact] INSERT INTO users (id, name, email) VALUES (?{102}, 'x', ?{'U1@EXAMPLE.COM'})
[exact] INSERT INTO users (id, name, email) VALUES (102, 'x', NULL), (103, 'y', NULL), (104, 'z', 'é@example.com')
    [exact] INSERT INTO users (id, name, email) VALUES (105, 'x', 'E@example.com')
[exact] REPLACE INTO users (id, name, email) VALUES (2, 'both', 'u1@example.com')
[exact] INSERT INTO users (id, name, email) VALUES (2, 'x', 'u1@example.com') ON DUPLICATE KEY UPDATE age = 99
[exact] INSERT INTO users (id, name, email) VALUES (102, 'x', 'u1@example.com') ON DUPLICATE KEY UPDATE age = 99
INSERT INTO users (id, name, email) VALUES (2, 'x', 'u1@example.com') ON DUPLICATE KEY UPDATE email = VALUES(email)
[exact] INSERT INTO users (id, name, email) VALUES (2, 'x', 'new@example.com') ON DUPLICATE KEY UPDATE email = VALUES(email)
    INSERT INTO users (id, name, email) VALUES (103, 'x', 'new@example.com')
    INSERT INTO users (id, name, email) VALUES (103, 'x', 'u2@example.org')
UPDATE users SET email = 'u1@example.com' WHERE id = 2
[exact] UPDATE users SET email = CONCAT('new', id) WHERE id < 9
    INSERT INTO users (id, name, email) VALUES (102, 'x', 'new1')
    INSERT INTO users (id, name, email) VALUES (102, 'x', 'u1@example.com')
DELETE FROM orders WHERE id = ?{1001}
    SELECT * FROM orders WHERE id = ?{1001}
    INSERT INTO orders (id, user_id) VALUES (1001, 3)
    [exact] UPDATE orders SET quantity = 8 WHERE id = ?{1001}
    [exact] UPDATE orders SET quantity = 8 WHERE id = ?{1001}
    [exact] SELECT * FROM orders WHERE id = ?{1001}
INSERT INTO tags VALUES ('RED', 1)
    INSERT INTO tags VALUES ('GREEN', 1)
    INSERT INTO tags VALUES ('CAFE', 1)
    INSERT INTO tags VALUES ('Blue ', 1)
    SELECT * FROM tags WHERE label = ?{'Red'}
INSERT INTO messages VALUES (1, 4, 'x')
    INSERT INTO messages VALUES (1, 5, 'x')

-- Global tables.
[exact] UPDATE countries SET name = UPPER(name) WHERE region = ?{'Europe'}
    SELECT u.id, c.name FROM users u JOIN countries c ON c.code = u.country
[exact] DELETE FROM countries ORDER BY code LIMIT 2
    SELECT u.id, c.name FROM users u JOIN countries c ON c.code = u.country
[exact] UPDATE countries c SET region = (SELECT COUNT(*) FROM users WHERE country = c.code)
    SELECT u.id, c.region FROM users u JOIN countries c ON c.code = u.country
[exact] INSERT INTO countries VALUES ('XX', 'a', NULL), ('DE', 'b', NULL) ON DUPLICATE KEY UPDATE name = VALUES(name)
    SELECT u.id, c.name FROM users u JOIN countries c ON c.code = u.country

-- A statement that fails is undone everywhere, and its transaction goes on.
BEGIN
    UPDATE users SET age = 1 WHERE id IN (1, 2)
    INSERT INTO users (id, name) VALUES (101, 'a'), (102, 'b'), (7, 'taken')
    UPDATE users SET id = id + 1 WHERE id IN (39, 40, 3) ORDER BY id DESC
    INSERT INTO orders (id, user_id) VALUES (2001, 1), (1001, 4)
    INSERT INTO orders (id, user_id) VALUES (2001, 2)
    COMMIT
BEGIN
    UPDATE orders SET user_id = user_id + 2
    SAVEPOINT moved
    DELETE FROM orders ORDER BY id LIMIT 50
    INSERT INTO invoices (id) SELECT id + 300 FROM users WHERE id % 10 > 0
    ROLLBACK TO moved
    SELECT user_id, COUNT(*) FROM orders GROUP BY user_id
    COMMIT
SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED
    SET autocommit = 0
    UPDATE users SET id = id + 101 WHERE age > 30
    SELECT u.id, i.id FROM users u JOIN invoices i ON i.user_id = u.id
    ROLLBACK
START TRANSACTION READ ONLY
    UPDATE users SET id = id + 101
    INSERT INTO orders (id, user_id) VALUES (2001, 1)
    COMMIT

-- A copy has the keys that sql_safe_updates asks for.
SET sql_safe_updates = 1
    UPDATE users SET id = id + 100 WHERE age = 67
    UPDATE users SET id = id + 100 WHERE balance > 0
    [error 1235] UPDATE users u JOIN orders o ON o.id = u.id + 1000 SET u.age = 3 WHERE u.age = 52

-- A warning about a constant comes once, and one about a row once for that row.
[text] SET sql_mode = ''
    [exact] UPDATE users SET age = age + 1 WHERE balance > '1x'
    [exact] UPDATE users SET age = '7x' WHERE id < 9
    [exact] UPDATE users SET id = id + 100 WHERE name = 0
    SELECT id FROM users WHERE balance > '1x'
    SHOW WARNINGS
    SELECT id, RANK() OVER (ORDER BY id) FROM users WHERE name = 0
    [unordered] SHOW WARNINGS
[text] SET sql_mode = ''
    [exact] INSERT INTO orders (id, user_id, status) SELECT id + 5000, id, 'lost' FROM users WHERE id < 5
    [exact] INSERT INTO orders (id, user_id, status) SELECT id + 1000, user_id, status FROM orders WHERE id > 5000

-- How strictly a SELECT's values are judged depends on the list of columns, and on whose rows they are.
INSERT INTO invoices SELECT id + 300, ABS(name), 1, '' FROM users WHERE id < 5
    INSERT INTO invoices (id, user_id) SELECT id + 310, ABS(name) FROM users WHERE id < 5
    INSERT INTO users (id, name, age) SELECT id + 100, 'x', ABS(name) FROM users
    INSERT INTO samples (id, words) SELECT id + 100, UPPER(moment) FROM samples
