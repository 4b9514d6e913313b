-- A row lies where a lookup of its stored key goes
INSERT INTO invoices (id, note) VALUES (?{99.5} + 1, 'a'), (?{'201'}, 'b'), (?{298.6}, 'c'), (?{3.01e2}, 'd'), (TRUE, 'e'), (0x66, 'f')
    SELECT * FROM invoices WHERE id IN (1, 101, 102)
    SELECT * FROM invoices WHERE id IN (201, 299)
    SELECT * FROM invoices WHERE id = 301
INSERT INTO addresses VALUES (?{50.5}, 1, 'a'), (?{52.5e0}, 1, 'b'), (?{'54.5'}, 1, 'c'), (?{-1}, 1, 'd'), (?{' 57'}, 1, 'e')
    SELECT * FROM addresses WHERE user_id = 51
    SELECT * FROM addresses WHERE user_id = 52
    SELECT * FROM addresses WHERE user_id = 53
    SELECT * FROM addresses WHERE user_id = 55
    SELECT * FROM addresses WHERE user_id = -1
    SELECT * FROM addresses WHERE user_id = 57
SET sql_mode = ''
    INSERT INTO addresses VALUES (?{99999999999}, 1, 'clipped'), (?{'62x'}, 1, 'cut'), (?{'x'}, 1, 'zero')
    SELECT * FROM addresses WHERE user_id = 2147483647
    SELECT * FROM addresses WHERE user_id = 62
    SELECT * FROM addresses WHERE user_id = 0
INSERT INTO addresses VALUES (?{99999999999}, 1, 'too large')
INSERT INTO addresses VALUES (?{'62x'}, 1, 'not a number')
INSERT INTO addresses (n, city) VALUES (1, 'no key')
INSERT INTO addresses VALUES (70, 1)
INSERT INTO addresses (user_id, missing) VALUES (70, 1)
SET @key = 70
    INSERT INTO addresses VALUES (@key, 1, 'a'), (@key + 1, 1, 'b')
    SELECT * FROM addresses WHERE user_id = 71

-- Forms of INSERT
[exact] INSERT INTO addresses VALUES (?{70}, ?{1}, ?{'it''s'})
[exact] INSERT addresses SET city = ?{'Graz'}, n = 1, user_id = ?{71}
[exact] INSERT INTO shop.addresses (city, `N`, User_ID) VALUE (?{NULL}, 1, ?{72})
[exact] INSERT INTO addresses VALUES (?{70}, 1, 'a'), (?{71}, 1, 'b'), (?{72}, 1, 'c'), (?{73}, 1, 'd')
[exact] INSERT INTO addresses VALUES (?{2}, 1, 'taken')
[exact] INSERT IGNORE INTO addresses VALUES (?{2}, 1, 'taken')
[exact] INSERT INTO addresses VALUES (?{2}, 1, 'x') ON DUPLICATE KEY UPDATE city = CONCAT(addresses.city, VALUES(city), ?{'!'})
[exact] REPLACE INTO addresses VALUES (?{2}, 1, 'x')
[exact] REPLACE INTO addresses VALUES (?{2}, 1, 'x'), (?{3}, 1, 'y'), (?{80}, 1, 'z')
INSERT INTO addresses VALUES (70, 1, 'a'), (71, 1, 'b'), (?{2}, 1, 'taken')

-- UPDATE and DELETE
[exact] UPDATE users SET age = ?{3} WHERE id = ?{6}
    [exact] UPDATE users SET age = ?{3} WHERE id = ?{6}
[exact] UPDATE shop.users AS u SET u.balance = u.balance + ?{1.5} WHERE u.id IN (?{1}, ?{2})
[exact] UPDATE invoices SET note = NULL WHERE id BETWEEN ?{90} AND ?{210}
[exact] UPDATE events SET kind = 'old' WHERE at < ?{'2024-04-01'}
UPDATE users SET name = NULL WHERE id = ?{6}
UPDATE users SET missing = 1 WHERE id = ?{6}
UPDATE orders SET quantity = 0 WHERE user_id = ?{2} ORDER BY id DESC LIMIT 1
DELETE FROM users WHERE users.id = ?{6}
DELETE FROM shop.invoices WHERE shop.invoices.id >= ?{190}
DELETE FROM orders WHERE user_id = ?{2} ORDER BY id LIMIT ?{2}
DELETE FROM addresses
[exact] UPDATE products SET price = price * 2 WHERE category = ?{'toys'}
[exact] UPDATE countries SET region = ?{'Ice'} WHERE code = 'AQ'
    SELECT u.id, c.region FROM users u JOIN countries c ON c.code = 'AQ' WHERE u.id < 5

-- Transactions on one server
BEGIN
    UPDATE users SET age = ?{1} WHERE id = ?{4}
    INSERT INTO addresses VALUES (?{5}, 9, 'new')
    DELETE FROM products WHERE id = ?{1}
    SELECT age FROM users WHERE id = ?{4}
    SELECT * FROM addresses
    ROLLBACK
    SELECT age FROM users WHERE id = ?{4}
SET autocommit = 0
    UPDATE users SET age = ?{1} WHERE id = ?{2}
    COMMIT
    UPDATE users SET age = ?{2} WHERE id = ?{2}
    SELECT age FROM users WHERE id = ?{2}
    ROLLBACK
    UPDATE users SET age = ?{3} WHERE id = ?{3}
    SET autocommit = 1
    ROLLBACK
BEGIN
    UPDATE users SET age = 1 WHERE id = 2
    INSERT INTO addresses VALUES (?{2}, 1, 'taken')
    SAVEPOINT before_delete
    DELETE FROM addresses WHERE user_id = ?{2}
    ROLLBACK TO SAVEPOINT before_delete
    BEGIN
    ROLLBACK
START TRANSACTION READ ONLY
    UPDATE users SET age = 1 WHERE id = ?{2}
    COMMIT

-- Values that depend on the row or the statement
INSERT INTO addresses (n, user_id, city) VALUES (3, n + 70, 'from n')
INSERT INTO addresses VALUES (@n := 70, 1, @n), (@n := @n + 1, 1, @n)
INSERT INTO addresses VALUES ((SELECT MAX(id) + 70 FROM products), 1, 'subquery')
    SELECT * FROM addresses WHERE user_id = 80
INSERT INTO addresses (addresses.user_id, shop.addresses.n) VALUES (?{70}, 1)
INSERT INTO addresses (user_id, n, user_id) VALUES (70, 1, 71)
INSERT INTO addresses VALUES (70, 1, 'a'), (71, 1)
INSERT LOW_PRIORITY IGNORE INTO addresses VALUES (?{NULL}, 1, 'stored as 0'), (?{'x'}, 2, 'the same')
    SELECT * FROM addresses WHERE user_id = 0
[mysql] INSERT INTO addresses VALUES ROW(?{70}, 1, 'a'), ROW(71, 1, 'b')
[mysql] INSERT INTO addresses VALUES (?{2}, 1, 'x') AS new ON DUPLICATE KEY UPDATE city = new.city
UPDATE users SET id = ?{6}, age = 2 WHERE id = ?{6}
