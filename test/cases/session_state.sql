-- User variables keep their values and types on every connection.
SET @i = -7, @u = 18446744073709551615, @d = 1.50, @f = 1e-3, @s = 'Émile''s \\', @b = x'00ff', @n = NULL, @e = '', @t = DATE '2024-02-29'
    SELECT @i, @u, @d, @f, @s, @b, @n, @e, @t, id FROM users WHERE id = 2
    SELECT @i / 2, @u - 1, @d * 2, @f + 1, COLLATION(@s), HEX(@b), id FROM users WHERE id = 1
[text] SET @`odd name` = 'x' COLLATE utf8mb4_bin, @Mixed := (SELECT MAX(id) FROM users)
    SELECT @'odd name' = 'X', @mixed, id FROM users WHERE id = 3
    SET @mixed = NULL
    SELECT @mixed IS NULL FROM users WHERE id = 3
[text] SELECT name, age INTO @name, @age FROM users WHERE id = 6
    SELECT id FROM users WHERE name = @name AND age <=> @age
[text] SELECT @i, @d, @f, @name, @@time_zone, @@sql_select_limit, LAST_INSERT_ID()

-- System variables.
SET time_zone = '+09:00', SESSION div_precision_increment = 2, @@local.group_concat_max_len = 10
    SELECT stamp, 1 / 3, @@group_concat_max_len FROM samples ORDER BY id
    SET time_zone = DEFAULT
    SELECT stamp FROM samples ORDER BY id
SET NAMES latin1
    SELECT name, @@character_set_client FROM users ORDER BY id
SET NAMES gbk
    SELECT city FROM addresses ORDER BY user_id, n
SET CHARACTER SET latin1
    SELECT @@character_set_results, name FROM users WHERE id = 6
SET character_set_results = NULL
    SELECT latin FROM samples ORDER BY id
SET sql_mode = CONCAT(@@sql_mode, ',ANSI_QUOTES')
    SELECT "name" FROM users WHERE id = 2
SET sql_mode = ''
    SET sql_mode = CONCAT(@@sql_mode, ',ANSI_QUOTES')
    SELECT @@sql_mode
SET no_such_variable = 1
SET max_connections = 10
SET time_zone = 'Nowhere'
    SELECT @@time_zone
SET default_storage_engine = InnoDB, completion_type = 0, character_set_server = latin1
    SELECT @@default_storage_engine, @@collation_server
SET character_set_database = binary
    SELECT @@character_set_database FROM products WHERE id = 1
SELECT @@character_set_database = 'binary' FROM products WHERE id = 1
[error 1227] SET sql_log_bin = 0
    [error 1227] SET GLOBAL sql_mode = ''
    [error 1227] SET @a = 1, @@global.sql_mode = ''
    [error 1227] SET PASSWORD = 'x'
    [error 1235] SET default_storage_engine = MRG_MyISAM
    [error 1235] SET insert_id = 5
SET @off = 'OFF'
    SET autocommit = @off
    SELECT @@autocommit
SET SESSION TRANSACTION READ ONLY
    BEGIN
    SELECT COUNT(*) FROM users
    UPDATE users SET age = 1 WHERE id < 3
    START TRANSACTION READ WRITE
    UPDATE users SET age = 1 WHERE id < 3
    COMMIT
SET sql_big_selects = 1, max_join_size = 5, sql_big_selects = 1
    SELECT @@sql_big_selects FROM users WHERE id = 2
    SET max_join_size = 6
    SELECT @@sql_big_selects, @@max_join_size FROM users WHERE id = 2
    SET sql_big_selects = 1
    SELECT @@sql_big_selects FROM users WHERE id = 2
[mysql] SET @@transaction_read_only = 1
    UPDATE users SET age = 1 WHERE id = 1
[mariadb] SET STATEMENT time_zone = '+02:00', max_statement_time = 50 FOR SELECT stamp FROM samples WHERE id > ?{3} ORDER BY id
    SELECT @@time_zone, @@max_statement_time
    [error 1227] SET STATEMENT sql_log_bin = 0 FOR SELECT 1

-- What the last statement left.
[text] UPDATE users SET age = 99 WHERE id < 9
    SELECT ROW_COUNT()
    SELECT ROW_COUNT()
    SELECT SQL_CALC_FOUND_ROWS id FROM users ORDER BY id LIMIT 3
    SELECT FOUND_ROWS()
    SELECT LAST_INSERT_ID(41)
    SELECT LAST_INSERT_ID(), name FROM users WHERE id = 2
[text] SELECT CAST(name AS SIGNED) FROM users WHERE id = 2
    SHOW WARNINGS
    SHOW COUNT(*) WARNINGS
    GET DIAGNOSTICS @count = NUMBER
    GET DIAGNOSTICS CONDITION @count @code = MYSQL_ERRNO, @text = MESSAGE_TEXT
    SELECT @count, @code, @text

-- PREPARE and EXECUTE.
[text] PREPARE Pick FROM 'SELECT id, name, ? FROM users WHERE id > ? AND name <> ? ORDER BY id LIMIT ?'
    SET @a = 'it''s \\ é', @from = -1, @name = 'ann', @rows = 4
    [untyped] EXECUTE pick USING @a, @from, @name, @rows
    [untyped] EXECUTE pick USING @unset, @rows, @a, @rows
    EXECUTE pick USING @a
    DEALLOCATE PREPARE pick
    EXECUTE pick
    DROP PREPARE pick
[text] SET @sql = CONCAT('INSERT INTO users (id, name, balance) ', 'VALUES (?, ?, ?)'), @id = 77, @name = 'zoë', @sum = 1.25
    PREPARE add_one FROM @sql
    EXECUTE add_one USING @id, @name, @sum
    EXECUTE add_one USING @id, @name, @sum
    SELECT * FROM users WHERE id = 77
[text] PREPARE p FROM 'SELECT 1'
    PREPARE p FROM 'SELECT missing FROM users'
    EXECUTE p
    PREPARE p FROM 'EXECUTE p'
    PREPARE p FROM 'SELECT 1; SELECT 2'
    PREPARE p FROM @unset
    [error 1044] PREPARE p FROM 'SELECT * FROM other.secrets'
[mariadb] [text] EXECUTE IMMEDIATE CONCAT('SELECT name FROM users ', 'WHERE id IN (?, ?) ORDER BY id') USING 1 + 1, 7

-- Named locks.
SELECT GET_LOCK(?{'job'}, 0), GET_LOCK('job', 0), IS_FREE_LOCK('job'), IS_FREE_LOCK('JOB'), IS_USED_LOCK('other')
    SELECT IS_USED_LOCK('job') = CONNECTION_ID()
    SELECT COUNT(*) FROM users
    BEGIN
    UPDATE users SET age = 5 WHERE id < 5
    SELECT RELEASE_LOCK('job')
    ROLLBACK
    SELECT RELEASE_LOCK(CONCAT('j', ?{'ob'}))
    SELECT RELEASE_LOCK('job')
SELECT GET_LOCK(title, 0) FROM products WHERE id < 3
    SELECT RELEASE_ALL_LOCKS()
    [error 1235] SELECT GET_LOCK(name, 0) FROM users

-- Temporary tables.
CREATE TEMPORARY TABLE picks (id INT AUTO_INCREMENT PRIMARY KEY, user_id INT, why VARCHAR(10))
    INSERT INTO picks (user_id, why) VALUES (2, 'a'), (7, 'b')
    SELECT LAST_INSERT_ID()
    SELECT why FROM picks WHERE id = ?{2}
    SELECT u.name, p.why FROM users u JOIN picks p ON p.user_id = u.id ORDER BY p.id
    ALTER TABLE picks ADD weight INT DEFAULT 4
    CREATE INDEX by_user ON picks (user_id)
    SELECT SUM(weight * quantity) FROM picks JOIN orders USING (user_id)
    INSERT INTO picks (user_id) SELECT id FROM users WHERE id > 37 ORDER BY id
    UPDATE users SET age = 3 WHERE id IN (SELECT user_id FROM picks)
    [untyped] DESCRIBE picks
    [untyped] SHOW COLUMNS FROM picks LIKE 'w%'
    TRUNCATE picks
    ALTER TABLE picks RENAME TO chosen
    SELECT * FROM picks
    SELECT * FROM chosen
    DROP TABLE chosen
    SELECT * FROM chosen
SELECT name FROM users WHERE id = ?{2}
    CREATE TEMPORARY TABLE users (id INT PRIMARY KEY, name VARCHAR(9))
    INSERT INTO users VALUES (2, 'stand-in')
    SELECT name FROM users WHERE id = ?{2}
    SELECT COUNT(*) FROM shop.users
    DROP TABLE users
    SELECT name FROM users WHERE id = ?{2}
    DROP TEMPORARY TABLE users
    DROP TEMPORARY TABLE IF EXISTS users
CREATE TEMPORARY TABLE alike LIKE users
    CREATE TEMPORARY TABLE cheap AS SELECT id FROM products WHERE price < 20
    BEGIN
    UPDATE users SET age = 1 WHERE id = 2
    INSERT INTO alike (id, name) VALUES (1, 'kept')
    UPDATE users SET age = 1 WHERE id = 4
    COMMIT
    BEGIN
    SELECT COUNT(*) FROM users JOIN cheap USING (id)
    DELETE FROM alike
    ROLLBACK
    SELECT name FROM alike
    [error 1235] DROP TABLE alike, notes
CREATE TEMPORARY TABLE adults AS SELECT id, name FROM users WHERE age > ?{30}
    CREATE TEMPORARY TABLE sums (KEY (name)) SELECT name, SUM(total) AS total FROM adults JOIN orders ON user_id = adults.id GROUP BY adults.id, name
    SELECT COUNT(*), SUM(total) FROM sums
    DROP TEMPORARY TABLE adults, sums
SET autocommit = 0
    UPDATE notes SET body = 'undone'
    CREATE TEMPORARY TABLE late (id INT)
    INSERT INTO late VALUES (1)
    ROLLBACK
    SELECT COUNT(*) FROM late
[mysql] BEGIN
    UPDATE users SET age = 1 WHERE id = 2
    [error 1235] CREATE TEMPORARY TABLE late (id INT)
    ROLLBACK

-- LOCK TABLES.
LOCK TABLES users READ, orders WRITE, products AS p READ LOCAL
    SELECT COUNT(*) FROM users JOIN orders ON orders.user_id = users.id
    DELETE FROM orders WHERE user_id IN (SELECT id FROM users WHERE age = 18)
    UPDATE users SET age = 1
    SELECT id FROM users WHERE id = 1 FOR UPDATE
    SELECT COUNT(*) FROM notes
    SELECT COUNT(*) FROM products
    SELECT COUNT(*) FROM products p
    SELECT COUNT(*) FROM users u
    ALTER TABLE users ADD extra INT
    TRUNCATE invoices
    DROP TABLE users
    [outcome] ALTER TABLE orders DISABLE KEYS
    CREATE TEMPORARY TABLE free (id INT)
    INSERT INTO free VALUES (1)
    UNLOCK TABLES
    SELECT COUNT(*) FROM notes
LOCK TABLES missing READ
    LOCK TABLES users READ, users WRITE
    LOCK TABLE users WRITE
    BEGIN
    SELECT COUNT(*) FROM notes
SET autocommit = 0
    LOCK TABLES users WRITE
    UPDATE users SET age = 2 WHERE id < 6
    UNLOCK TABLES
    ROLLBACK
    SELECT SUM(age) FROM users
[text] CREATE VIEW elders AS SELECT u.id, u.name FROM users u WHERE age > 50
    LOCK TABLES elders READ, notes WRITE
    SELECT name FROM elders
    SELECT COUNT(*) FROM elders JOIN notes ON notes.user_id = elders.id
    SELECT COUNT(*) FROM orders
    UNLOCK TABLES
    CREATE TEMPORARY TABLE users (id INT, name TEXT, age INT)
    [error 1235] SELECT name FROM elders
    DROP VIEW elders
[text] CREATE PROCEDURE fill_scratch() INSERT INTO scratch VALUES (1)
    CREATE TEMPORARY TABLE scratch (id INT)
    CALL fill_scratch()
    CALL fill_scratch()
    SELECT COUNT(*) FROM scratch
    DROP PROCEDURE fill_scratch
