-- SHOW
SHOW TABLES
SHOW FULL TABLES IN shop
SHOW TABLES FROM `shop` LIKE '%s_rs'
SHOW TABLES LIKE 'users'
SHOW TABLES LIKE 'USERS'
SHOW TABLES LIKE 'users\_0'
SHOW TABLES LIKE ''
SHOW FULL TABLES WHERE Tables_in_shop IN ('notes', 'users', 'users_1') AND table_type = 'BASE TABLE'
SHOW TABLES WHERE LENGTH(Tables_in_shop) = (SELECT MAX(quantity) FROM orders)
SHOW TABLES WHERE missing = 1
SHOW TABLES FROM shop extra
SHOW SCHEMAS LIKE 'sh_p'
SHOW DATABASES WHERE `Database` = DATABASE()
DESCRIBE samples
DESC shop.orders status
EXPLAIN users 'a%'
DESCRIBE countries
DESCRIBE missing
DESCRIBE information_schema.schemata
SHOW FULL COLUMNS FROM samples
SHOW FIELDS IN users IN shop LIKE '%a%'
SHOW FULL COLUMNS FROM orders WHERE `Null` = 'NO' AND `Key` <> ''
SHOW COLUMNS FROM notes WHERE Field = 'body'
SHOW CREATE TABLE samples
SHOW CREATE TABLE shop.countries
SHOW CREATE TABLE products
SHOW CREATE TABLE missing
SHOW CREATE VIEW users
SHOW CREATE DATABASE IF NOT EXISTS shop
SHOW CREATE PROCEDURE missing
SHOW CREATE TRIGGER missing
SET sql_mode = 'ANSI_QUOTES'
    SHOW CREATE TABLE "orders"
    SHOW CREATE SCHEMA shop
[untyped] SHOW INDEX FROM users WHERE Key_name = 'missing'
SHOW TABLE STATUS LIKE 'missing'
[text] CREATE TEMPORARY TABLE users (a INT NOT NULL, b TEXT)
    SHOW CREATE TABLE users
    SHOW COLUMNS FROM users WHERE Field = 'a'
    DESCRIBE users b
    SHOW INDEX FROM shop.users
    SELECT COUNT(*) FROM information_schema.columns WHERE table_schema = 'shop' AND table_name = 'users' AND column_name = 'email'
SHOW TRIGGERS FROM shop LIKE 'users'
SHOW EVENTS
SHOW FUNCTION STATUS WHERE Db = 'shop'
SHOW PROCEDURE STATUS LIKE 'missing%'
SHOW COLLATION WHERE Charset = 'latin1' AND `Default` = 'Yes'
SHOW CHARACTER SET LIKE 'utf8%'
SHOW STORAGE ENGINES
[text] [outcome] HELP 'contents'
SET autocommit = 0, time_zone = '+02:00', sql_select_limit = 5
    SHOW VARIABLES LIKE 'autocommit'
    SHOW SESSION VARIABLES WHERE Variable_name IN ('autocommit', 'time_zone', 'sql_select_limit')
    SHOW GLOBAL VARIABLES LIKE 'autocommit'
SET NAMES latin1
    SHOW VARIABLES WHERE Variable_name IN ('character_set_client', 'character_set_results')
[mariadb] SET autocommit = 0
    SELECT * FROM information_schema.session_variables WHERE variable_name = 'autocommit'
[mysql] SET autocommit = 0
    SELECT * FROM performance_schema.session_variables WHERE variable_name = 'autocommit'

-- information_schema
SELECT table_name, table_type, engine, table_collation FROM information_schema.tables WHERE table_schema = ?{'shop'} ORDER BY table_name
SELECT * FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = ?{'samples'} ORDER BY ordinal_position
SELECT COUNT(*) FROM information_schema.tables WHERE table_schema = 'shop' AND table_name = ?{'USERS'}
SELECT COUNT(*) FROM information_schema.tables WHERE table_schema = 'shop' AND table_name LIKE ?{'users%'}
SELECT table_name FROM information_schema.tables WHERE table_schema = 'shop' AND (table_name = 'users' OR table_name = 'tags')
[untyped] SELECT * FROM information_schema.schemata WHERE schema_name = 'shop'
SELECT * FROM information_schema.key_column_usage WHERE constraint_schema = 'shop'
SELECT table_name AS table_name, GROUP_CONCAT(column_name ORDER BY index_name, seq_in_index) FROM information_schema.statistics WHERE table_schema = 'shop' GROUP BY 1
SELECT t.table_name, c.column_name FROM information_schema.tables t LEFT JOIN information_schema.columns c ON c.table_schema = t.table_schema AND c.table_name = t.table_name AND c.table_name = 'tags' WHERE t.table_schema = 'shop'
SELECT constraint_type, column_name FROM information_schema.table_constraints NATURAL JOIN information_schema.key_column_usage WHERE table_schema = 'shop' AND table_name = 'users'
SELECT information_schema.TABLES.table_name FROM information_schema.TABLES WHERE information_schema.TABLES.table_schema = 'shop'
SELECT column_name FROM information_schema.columns WHERE table_schema = 'shop' AND table_name = 'tags' UNION SELECT table_name FROM information_schema.tables WHERE table_schema = 'shop'
WITH wide AS (SELECT table_name AS name, COUNT(*) AS n FROM information_schema.columns WHERE table_schema = 'shop' GROUP BY table_name) SELECT name FROM wide WHERE n = (SELECT MAX(n) FROM wide)
SELECT c.column_name, k.character_set_name FROM information_schema.columns c JOIN information_schema.collations k USING (collation_name) WHERE c.table_schema = 'shop' AND c.table_name = 'samples'
SELECT u.name, c.column_name FROM users u JOIN information_schema.columns c ON c.ordinal_position = u.id WHERE c.table_schema = 'shop' AND c.table_name = 'orders'
SELECT name FROM users WHERE id = 3 AND EXISTS (SELECT 1 FROM information_schema.tables WHERE table_schema = 'shop' AND table_name = 'notes')
SELECT label FROM tags WHERE label NOT IN (SELECT table_name FROM information_schema.tables WHERE table_schema = 'shop')
SELECT COUNT(*) FROM information_schema.tables WHERE table_schema = 'information_schema' AND table_name = 'COLUMNS'
SELECT missing FROM information_schema.tables
SELECT * FROM information_schema.missing
SELECT table_name FROM information_schema.tables WHERE table_schema = 'shop' AND table_name = 'tags'
    SHOW WARNINGS
SET @found = (SELECT COUNT(*) FROM information_schema.columns WHERE table_schema = 'shop' AND table_name = 'users')
    SELECT @found + 0e0
[text] USE INFORMATION_SCHEMA
    SELECT DATABASE(), COUNT(*) FROM columns WHERE table_schema = 'shop'
    SELECT engine FROM engines WHERE engine = 'InnoDB'
    SHOW TABLES LIKE 'SCHEMATA'
    SELECT name FROM shop.users WHERE id = 1
BEGIN
    UPDATE users SET age = 1 WHERE id IN (1, 2)
    SELECT COUNT(*) FROM information_schema.columns WHERE table_schema = 'shop'
    SHOW COLUMNS FROM invoices
    INSERT INTO products (id, title) SELECT 100 + ordinal_position, column_name FROM information_schema.columns WHERE table_schema = 'shop' AND table_name = 'tags'
    INSERT INTO users (id, name) SELECT 100 + ordinal_position, column_name FROM information_schema.columns WHERE table_schema = 'shop' AND table_name = 'tags'
    COMMIT
DELETE FROM information_schema.tables
INSERT INTO information_schema.tables (table_name) VALUES ('t')
