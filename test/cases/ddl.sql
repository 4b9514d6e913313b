-- DDL and maintenance. Each case leaves the definitions as it found them.

TRUNCATE TABLE events
    SELECT COUNT(*) FROM events
TRUNCATE countries
    SELECT COUNT(*) FROM countries
TRUNCATE TABLE no_such_table

-- Columns and indexes reach every sub-table, and cached plans follow.
SELECT * FROM users WHERE id = ?{7}
    ALTER TABLE users ADD COLUMN stars INT NOT NULL DEFAULT 2 AFTER name
    SELECT * FROM users WHERE id = ?{7}
    SELECT * FROM users ORDER BY id
    ALTER TABLE shop.users CHANGE stars rank_no BIGINT
    SELECT SUM(rank_no) FROM users
    ALTER TABLE users DROP COLUMN rank_no
    SELECT * FROM users WHERE id = ?{7}
ALTER TABLE countries ADD COLUMN engine INT DEFAULT 1, ADD KEY (engine)
    SELECT u.id, c.engine FROM users u JOIN countries c ON c.code = u.country
    ALTER TABLE countries DROP engine
CREATE INDEX by_total ON orders (total)
    SELECT COUNT(*) FROM orders FORCE INDEX (by_total) WHERE total > 5
    CREATE INDEX by_total ON orders (total)
    DROP INDEX by_total ON orders
    DROP INDEX by_total ON orders
ALTER TABLE users DISABLE KEYS
    ALTER TABLE users ENABLE KEYS
ALTER TABLE users DROP COLUMN no_such_column
[error 1235] ALTER TABLE invoices MODIFY id TINYINT NOT NULL
[error 1235] ALTER TABLE invoices MODIFY id VARCHAR(9) NOT NULL

-- What only some rows stand in the way of changes no sub-table.
ALTER TABLE invoices ADD COLUMN extra INT, MODIFY note VARCHAR(4)
    SELECT * FROM invoices ORDER BY id
ALTER TABLE invoices ADD COLUMN extra INT, ADD CONSTRAINT small CHECK (id < 390)
    SELECT * FROM invoices ORDER BY id
ALTER TABLE invoices ADD CONSTRAINT small CHECK (amount < 1000)
    UPDATE invoices SET amount = 2000 WHERE id = 399
    ALTER TABLE invoices DROP CONSTRAINT small
    UPDATE invoices SET amount = 2000 WHERE id = 399

-- A new unique key is checked across the sub-tables.
UPDATE tickets SET subject = 'TICKET 1' WHERE id = 4
    ALTER TABLE tickets ADD UNIQUE KEY subject (subject)
    CREATE UNIQUE INDEX subject ON tickets (subject)
    UPDATE tickets SET subject = 'ticket 1b' WHERE id = 4
    CREATE UNIQUE INDEX subject ON tickets (subject(8))
    CREATE UNIQUE INDEX subject ON tickets (subject)
    DROP INDEX subject ON tickets

[error 1235] RENAME TABLE users TO people
[error 1235] RENAME TABLE products TO users
[error 1235] ALTER TABLE users RENAME TO people
[error 1235] ALTER TABLE orders DROP COLUMN user_id
[error 1235] ALTER TABLE orders CHANGE user_id quantity INT NOT NULL, CHANGE quantity user_id INT NOT NULL
[error 1235] ALTER TABLE users ENGINE = MyISAM
[error 1235] ALTER TABLE addresses ADD COLUMN serial_no INT AUTO_INCREMENT UNIQUE
[error 1235] ALTER TABLE orders ADD FOREIGN KEY (user_id) REFERENCES users (id)
[error 1235] CREATE TABLE child (id INT, FOREIGN KEY (id) REFERENCES users (id))
[error 1227] ALTER TABLE modify ENGINE = FEDERATED
[error 1227] CREATE TABLE far (id INT) DATA DIRECTORY = '/tmp'
[error 1227] FLUSH TABLES
CREATE TABLE users (id INT)
CREATE TABLE IF NOT EXISTS users (id INT)
DROP TABLE IF EXISTS users_0, no_such_table
    SELECT COUNT(*) FROM users
DROP TABLE users_0

CREATE TABLE twin LIKE users
    INSERT INTO twin (id, name, email) VALUES (1, 'a', 'a'), (2, 'b', 'a')
    SELECT * FROM twin
    DROP TABLE twin
CREATE TABLE child (code CHAR(2), FOREIGN KEY (code) REFERENCES countries (code))
    INSERT INTO child VALUES ('DE')
    INSERT INTO child VALUES ('ZZ')
    DROP TABLE child

CHECKSUM TABLE users, countries, products
[outcome] ANALYZE TABLE users, products
CHECK TABLE users, countries, products, _myhub_layout
OPTIMIZE TABLE tickets
REPAIR TABLE tickets
