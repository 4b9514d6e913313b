-- Views over sharded tables, which the hub keeps.
CREATE VIEW adults AS SELECT id, name, age FROM users WHERE age >= 25 /* of age */ AND name <> 'o''neil' AND name <> "zoë"
    SELECT * FROM adults WHERE id > ?{7} ORDER BY 1
    SELECT * FROM adults WHERE id > ?{7} ORDER BY 3, 1
    SELECT name FROM shop.adults WHERE id = ?{3}
    SELECT a.name, o.total FROM adults a JOIN orders o ON o.user_id = a.id WHERE o.quantity = ?{2}
    SELECT shop.adults.id, (SELECT MAX(age) FROM adults) FROM adults
    WITH adults AS (SELECT 1 AS n) SELECT * FROM adults
    SELECT email FROM adults
    CREATE VIEW adults AS SELECT 1
    CREATE TABLE adults (id INT)
    [error 1235] DELETE FROM adults WHERE id = 3
    [error 1235] UPDATE adults SET age = 1
    [error 1235] INSERT INTO adults (id) VALUES (99)
    DELETE FROM orders WHERE user_id IN (SELECT id FROM adults)
    SET sql_mode = 'ANSI_QUOTES,NO_BACKSLASH_ESCAPES'
    SELECT COUNT(*) FROM adults
    DROP TABLE adults
    DROP VIEW adults
    SELECT * FROM adults
    DROP VIEW adults
    DROP VIEW IF EXISTS adults

CREATE ALGORITHM = UNDEFINED DEFINER = CURRENT_USER SQL SECURITY DEFINER VIEW spent (who, how_much) AS SELECT user_id, SUM(total) FROM orders GROUP BY user_id
    CREATE VIEW top AS SELECT name, how_much FROM users JOIN spent ON who = id WHERE how_much > 100
    SELECT * FROM top
    ALTER VIEW spent AS SELECT user_id AS who, MAX(total) AS how_much FROM orders GROUP BY user_id
    SELECT * FROM top
    CREATE OR REPLACE VIEW top AS SELECT title FROM products
    SELECT * FROM top
    CREATE OR REPLACE VIEW top AS SELECT COUNT(*), CONCAT(MIN(email), "!") FROM users
    SELECT * FROM top
    DROP VIEW top, spent

-- A view's columns are fixed when it is made.
CREATE VIEW whole AS SELECT * FROM tickets
    CREATE VIEW joined AS SELECT t.*, c.code FROM tickets t, countries c
    ALTER TABLE tickets ADD COLUMN extra INT
    SELECT * FROM whole
    SELECT * FROM joined
    ALTER TABLE tickets DROP COLUMN extra
    DROP VIEW whole, joined

-- Tools see such a view as any other.
CREATE VIEW listed AS SELECT name, email, joined FROM users ORDER BY id DESC
    SHOW FULL TABLES LIKE 'l%'
    [untyped] DESCRIBE listed
    [untyped] SHOW COLUMNS FROM listed LIKE 'e%'
    [untyped] SHOW FIELDS FROM listed WHERE Field = 'joined'
    [outcome] SHOW FULL COLUMNS FROM listed
    [untyped] SHOW INDEX FROM listed
    [outcome] SHOW CREATE VIEW listed
    SELECT table_name, check_option FROM information_schema.views WHERE table_schema = 'shop'
    SELECT column_name, column_type, is_nullable, character_maximum_length, collation_name FROM information_schema.columns WHERE table_name = 'listed'
    SELECT name FROM listed LIMIT 3
    LOCK TABLES listed READ, users READ
    SELECT COUNT(*) FROM listed
    UNLOCK TABLES
    DROP VIEW listed

CREATE VIEW twice AS SELECT id, id FROM users
CREATE VIEW few (a) AS SELECT id, name FROM users
CREATE VIEW wrong AS SELECT no_such_column FROM users
CREATE VIEW users AS SELECT 1
ALTER VIEW no_such_view AS SELECT id FROM users
DROP VIEW users
[error 1044] CREATE VIEW peek AS SELECT * FROM other.secrets
[error 1146] CREATE VIEW peek AS SELECT * FROM _myhub_layout

-- A view over unsharded tables is the server's own, and can be written through.
CREATE VIEW cheap AS SELECT p.id, shop.p.title, price FROM shop.products p WHERE price < 500 WITH CHECK OPTION
    SELECT * FROM cheap
    UPDATE cheap SET title = 'renamed' WHERE id = ?{1}
    SELECT c.title, o.id FROM cheap c JOIN orders o ON o.product_id = c.id
    DROP VIEW cheap

CREATE TABLE summary AS SELECT u.id, u.name, COUNT(*) AS n FROM users u JOIN orders o ON o.user_id = u.id GROUP BY u.id, u.name
    SELECT * FROM summary
    CREATE TABLE IF NOT EXISTS summary SELECT id, name, 1 AS n FROM users
    SELECT COUNT(*) FROM summary
    DROP TABLE summary
CREATE TABLE summary (PRIMARY KEY (user_id)) SELECT user_id FROM orders
    SELECT * FROM summary

-- A view may stand wherever a table is read.
[text] CREATE VIEW v1 AS SELECT u.id, u.name FROM users u
    CREATE TABLE c1 AS SELECT * FROM v1
    SELECT * FROM c1
    INSERT INTO c1 SELECT * FROM v1 WHERE id < 4
    UPDATE c1 JOIN v1 USING (id) SET c1.name = 'x' WHERE v1.id = 2
    SET @x = (SELECT MAX(id) FROM v1)
    SELECT @x
    [outcome] EXPLAIN SELECT * FROM v1
    SELECT COUNT(*) FROM v1, information_schema.schemata WHERE schema_name = 'shop'
    SELECT SQL_CALC_FOUND_ROWS id FROM v1 ORDER BY id LIMIT 2
    SELECT FOUND_ROWS()
    PREPARE s FROM 'SELECT * FROM v1 WHERE id = ?'
    EXECUTE s USING @x
    SELECT id FROM v1 WHERE id = 3 FOR UPDATE
    CHECK TABLE v1
    [outcome] SHOW TABLE STATUS LIKE 'v1'
    TRUNCATE v1
    DROP TABLE c1
    DROP VIEW v1
