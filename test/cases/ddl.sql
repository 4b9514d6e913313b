-- DDL and maintenance. Each case leaves the definitions as it found them.

[text] TRUNCATE TABLE events
    SELECT COUNT(*) FROM events
[text] TRUNCATE countries
    SELECT COUNT(*) FROM countries
[text] TRUNCATE TABLE no_such_table

-- Columns and indexes reach every sub-table, and cached plans follow.
SELECT * FROM users WHERE id = ?{7}
    ALTER TABLE users ADD COLUMN stars INT NOT NULL DEFAULT 2 AFTER name
    SELECT * FROM users WHERE id = ?{7}
    SELECT * FROM users ORDER BY id
    ALTER TABLE shop.users CHANGE stars rank_no BIGINT
    SELECT SUM(rank_no) FROM users
    ALTER TABLE users DROP COLUMN rank_no
    SELECT * FROM users WHERE id = ?{7}
[text] ALTER TABLE countries ADD COLUMN engine INT DEFAULT 1, ADD KEY (engine)
    SELECT u.id, c.engine FROM users u JOIN countries c ON c.code = u.country
    ALTER TABLE countries DROP engine
[text] CREATE INDEX by_total ON orders (total)
    SELECT COUNT(*) FROM orders FORCE INDEX (by_total) WHERE total > 5
    CREATE INDEX by_total ON orders (total)
    DROP INDEX by_total ON orders
    DROP INDEX by_total ON orders
[text] ALTER TABLE users DISABLE KEYS
    ALTER TABLE users ENABLE KEYS
[text] ALTER TABLE users DROP COLUMN no_such_column
[text] [error 1235] ALTER TABLE invoices MODIFY id TINYINT NOT NULL
[text] [error 1235] ALTER TABLE invoices MODIFY id VARCHAR(9) NOT NULL

-- What only some rows stand in the way of changes no sub-table.
[text] ALTER TABLE invoices ADD COLUMN extra INT, MODIFY note VARCHAR(4)
    SELECT * FROM invoices ORDER BY id
[text] ALTER TABLE invoices ADD COLUMN extra INT, ADD CONSTRAINT small CHECK (id < 390)
    SELECT * FROM invoices ORDER BY id
[text] ALTER TABLE invoices ADD CONSTRAINT small CHECK (amount < 1000)
    UPDATE invoices SET amount = 2000 WHERE id = 399
    ALTER TABLE invoices DROP CONSTRAINT small
    UPDATE invoices SET amount = 2000 WHERE id = 399

-- A new unique key is checked across the sub-tables.
[text] UPDATE tickets SET subject = 'TICKET 1' WHERE id = 4
    ALTER TABLE tickets ADD UNIQUE KEY subject (subject)
    CREATE UNIQUE INDEX subject ON tickets (subject)
    UPDATE tickets SET subject = 'ticket 1b' WHERE id = 4
    CREATE UNIQUE INDEX subject ON tickets (subject(8))
    CREATE UNIQUE INDEX subject ON tickets (subject)
    DROP INDEX subject ON tickets

[text] [error 1235] RENAME TABLE users TO people
[text] [error 1235] RENAME TABLE products TO users
[text] [error 1235] ALTER TABLE users RENAME TO people
[text] [error 1235] ALTER TABLE orders DROP COLUMN user_id
[text] [error 1235] ALTER TABLE orders CHANGE user_id quantity INT NOT NULL, CHANGE quantity user_id INT NOT NULL
[text] [error 1235] ALTER TABLE users ENGINE = MyISAM
[text] [error 1235] ALTER TABLE addresses ADD COLUMN serial_no INT AUTO_INCREMENT UNIQUE
[text] [error 1235] ALTER TABLE orders ADD FOREIGN KEY (user_id) REFERENCES users (id)
[text] [error 1235] CREATE TABLE child (id INT, FOREIGN KEY (id) REFERENCES users (id))
[text] [error 1227] ALTER TABLE modify ENGINE = FEDERATED
[text] [error 1227] CREATE TABLE far (id INT) DATA DIRECTORY = '/tmp'
[error 1227] FLUSH TABLES
[text] CREATE TABLE users (id INT)
[text] CREATE TABLE IF NOT EXISTS users (id INT)
[text] DROP TABLE IF EXISTS users_0, no_such_table
    SELECT COUNT(*) FROM users
[text] DROP TABLE users_0

[text] CREATE TABLE twin LIKE users
    INSERT INTO twin (id, name, email) VALUES (1, 'a', 'a'), (2, 'b', 'a')
    SELECT * FROM twin
    DROP TABLE twin
[text] CREATE TABLE child (code CHAR(2), FOREIGN KEY (code) REFERENCES countries (code))
    INSERT INTO child VALUES ('DE')
    INSERT INTO child VALUES ('ZZ')
    DROP TABLE child

[text] CREATE DATABASE shop
[text] CREATE DATABASE /*!32312 IF NOT EXISTS*/ `shop` /*!40100 DEFAULT CHARACTER SET utf8mb4 */
[text] [error 1044] CREATE DATABASE fresh
[text] [error 1044] ALTER DATABASE other CHARACTER SET latin1
[text] [error 1235] DROP DATABASE shop

CHECKSUM TABLE users, countries, products
[outcome] ANALYZE TABLE users, products
CHECK TABLE users, countries, products, _myhub_layout
[text] OPTIMIZE TABLE tickets
[text] REPAIR TABLE tickets

-- More kinds of change, and columns that are named like options.
[text] [mariadb] ALTER TABLE users CONVERT TO CHARACTER SET utf8mb4
    ALTER TABLE users COMMENT = 'people', ALGORITHM = COPY
    ALTER TABLE users COMMENT = ''
    ALTER TABLE users ALTER COLUMN age SET DEFAULT 3
    ALTER TABLE users ALTER COLUMN age SET DEFAULT NULL
    ALTER TABLE users RENAME INDEX age TO age2
    ALTER TABLE users RENAME INDEX age2 TO age
    ALTER TABLE users RENAME COLUMN email TO mail
    INSERT INTO users (id, name, mail) VALUES (900, 'a', 'u1@example.com')
    ALTER TABLE users RENAME COLUMN mail TO email
    ALTER TABLE events ADD COLUMN d DATE NOT NULL, ADD COLUMN made TIMESTAMP DEFAULT CURRENT_TIMESTAMP
    ALTER TABLE events DROP COLUMN d, DROP COLUMN made
    ALTER TABLE samples ADD UNIQUE (id, words), ADD UNIQUE w (bytes, single)
    ALTER TABLE samples DROP KEY id, DROP KEY w
    ALTER TABLE messages MODIFY body VARCHAR(80), AUTO_INCREMENT = 10
    ALTER TABLE messages MODIFY body VARCHAR(40)
    CREATE FULLTEXT INDEX ft ON tickets (subject)
    DROP INDEX ft ON tickets
    ALTER TABLE tags ADD COLUMN g INT AS (uses * 2) STORED
    ALTER TABLE tags DROP g
[text] CREATE TABLE e1 (engine VARCHAR(9), a INT, tablespace INT, connection INT DEFAULT 1, g POINT, KEY (a, engine))
    ALTER TABLE e1 MODIFY engine INT, ADD b INT AFTER engine
    RENAME TABLE e1 TO e2
    DROP TABLE e2, nothing_here
    DROP TABLE IF EXISTS e2
