-- Procedures, functions, triggers and events, on unsharded tables.
[text] CREATE PROCEDURE reprice(IN factor INT, OUT touched INT) MODIFIES SQL DATA BEGIN DECLARE done, n INT DEFAULT 0; DECLARE item INT; DECLARE each_one CURSOR FOR SELECT p.id FROM shop.products p WHERE p.price IS NOT NULL; DECLARE CONTINUE HANDLER FOR NOT FOUND SET done = 1; OPEN each_one; pass: LOOP FETCH each_one INTO item; IF done THEN LEAVE pass; ELSEIF item > 0 THEN SET n = n + CASE WHEN item > 5 THEN 2 ELSE 1 END; END IF; UPDATE products SET products.price = price * factor WHERE id = item; END LOOP pass; CLOSE each_one; SET touched = n, @last = CONCAT(DATABASE(), ';'); SELECT n; SELECT id FROM products; END
    CALL reprice(2, @n)
    SELECT @n, @last, id FROM users WHERE id IN (1, 2, 3)
    BEGIN
    UPDATE users SET age = 1
    CALL shop.reprice((SELECT MAX(id) FROM products), @n)
    ROLLBACK
    DROP PROCEDURE reprice
    CALL reprice(1, @n)
    DROP PROCEDURE IF EXISTS reprice
SELECT @last IS NULL, @n IS NULL

[text] CREATE FUNCTION doubled(n INT) RETURNS DECIMAL(9,2) DETERMINISTIC BEGIN DECLARE r INT DEFAULT 0; WHILE n > 0 DO SET r = r + 2, n = n - 1; END WHILE; REPEAT SET r = r + 0; UNTIL TRUE END REPEAT; CASE r WHEN 0 THEN RETURN NULL; ELSE RETURN r; END CASE; END
    SELECT doubled(id) FROM products
    SELECT id, doubled(id) FROM users
    ALTER FUNCTION doubled COMMENT 'twice'
    DROP FUNCTION doubled

[text] /*!50003 CREATE*/ /*!50017 DEFINER=CURRENT_USER*/ /*!50003 TRIGGER shout BEFORE UPDATE ON products FOR EACH ROW BEGIN IF NEW.title <> OLD.title THEN SET NEW.title = UPPER(TRIM(BOTH ' ' FROM NEW.`title`)); END IF; IF NEW.price < 0 THEN SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'no'; END IF; END */
    UPDATE products SET title = ' quiet ' WHERE id = 1
    UPDATE products SET price = -1
    SELECT title FROM products WHERE id = 1
    DROP TRIGGER shout

[text] CREATE EVENT tidy ON SCHEDULE EVERY 1 DAY STARTS '2037-01-01' DO BEGIN DELETE FROM products WHERE id < 0; END
    ALTER EVENT tidy RENAME TO shop.tidier DO DELETE FROM products WHERE id < -1
    DROP EVENT tidier

-- Transactions and temporary tables within a procedure.
[text] CREATE PROCEDURE own_work(ends INT) BEGIN CREATE TEMPORARY TABLE IF NOT EXISTS scratch (id INT); START TRANSACTION; UPDATE products SET price = 1; IF ends THEN COMMIT; END IF; END
    [error 1235] CALL own_work(0)
    SELECT * FROM products
    BEGIN
    [error 1235] CALL own_work(1)
    COMMIT
    CALL own_work(1)
    DROP PROCEDURE own_work
SELECT * FROM scratch

[text] [error 1235] CREATE PROCEDURE p() SELECT * FROM users
[text] [error 1235] CREATE PROCEDURE p() UPDATE products, countries SET region = 'x'
[text] [error 1235] CREATE TRIGGER t BEFORE INSERT ON users FOR EACH ROW SET NEW.age = 1
[text] [error 1235] CREATE TRIGGER t BEFORE INSERT ON products FOR EACH ROW SET @seen = NEW.id
[text] [error 1235] CREATE TRIGGER t BEFORE INSERT ON products FOR EACH ROW CALL p()
[text] [error 1235] CREATE FUNCTION f() RETURNS INT DETERMINISTIC RETURN @n := 1
[text] [error 1235] CREATE FUNCTION f() RETURNS INT DETERMINISTIC RETURN GET_LOCK('a', 0)
[text] [error 1235] CREATE FUNCTION f() RETURNS INT SONAME 'library.so'
[text] [error 1235] CREATE PROCEDURE p() BEGIN PREPARE s FROM 'SELECT 1'; EXECUTE s; END
[text] [error 1235] CREATE PROCEDURE p() SET GLOBAL max_connections = 9
[text] [error 1235] CREATE PROCEDURE p() BEGIN BEGIN DECLARE sql_log_bin INT; END; SET sql_log_bin = 0; END
[text] [error 1235] CREATE PROCEDURE p() IF 1 THEN DROP DATABASE other; END IF
[text] [error 1235] CREATE PROCEDURE p() BEGIN DECLARE EXIT HANDLER FOR 1062, SQLSTATE '23000' SHOW DATABASES; END
[text] [error 1235] CREATE EVENT e ON SCHEDULE EVERY 1 DAY DO CREATE USER extra
[text] [error 1227] CREATE PROCEDURE p() SELECT LOAD_FILE('x')
[text] [error 1227] CREATE PROCEDURE p() SELECT 1 INTO OUTFILE 'x'
[text] [error 1227] CREATE PROCEDURE p() CREATE TABLE t (id INT) ENGINE = FEDERATED
[text] [error 1146] CREATE PROCEDURE p() DELETE FROM _myhub_layout
[text] [error 1044] CREATE PROCEDURE other.p() SELECT 1
[text] [error 1044] CREATE PROCEDURE p() SELECT * FROM products mysql, mysql.user
[text] [error 1044] CREATE PROCEDURE p() SELECT * FROM products a JOIN products b ON a.id = b.id, (mysql.user)
[text] [error 1044] CREATE PROCEDURE p() SELECT * FROM products USE INDEX FOR ORDER BY (PRIMARY), mysql.user
[text] [error 1044] CREATE PROCEDURE p() SELECT TRIM((SELECT 1 FROM mysql.user))
[text] [error 1044] CREATE PROCEDURE p() SELECT other.f()
[text] [error 1044] CREATE PROCEDURE p() CALL sys.ps_setup_show_enabled(1, 1)
[text] [error 1044] CREATE PROCEDURE p() CREATE TABLE t LIKE mysql.user
[error 1044] CALL sys.ps_setup_show_enabled(1, 1)
[error 1044] CALL p((SELECT 1 FROM mysql.user))
[text] CREATE PROCEDURE p() BEGIN SELECT 1 END

-- Syntax that only the servers know works on unsharded tables.
SELECT p.id, j.n FROM shop.products p, JSON_TABLE(JSON_ARRAY(p.id, ?{5}), '$[*]' COLUMNS (n INT PATH '$')) AS j
[error 1142] SELECT * FROM JSON_TABLE('[1]', '$[*]' COLUMNS (n INT PATH '$')) AS j, mysql.user
[error 1146] SELECT * FROM JSON_TABLE('[1]', '$[*]' COLUMNS (n INT PATH '$')) AS j JOIN _myhub_layout
[mariadb] INSERT INTO products (id, title) VALUES (?{77}, 'new') RETURNING id, title, DATABASE() AS db
    DELETE FROM products WHERE id = ?{77} RETURNING products.title
[mariadb] [error 1235] DELETE FROM users WHERE id = 1 RETURNING id
[mariadb] CREATE TABLE history (n INT) WITH SYSTEM VERSIONING
    INSERT INTO history VALUES (1)
    UPDATE history SET n = 2
    SELECT h.n FROM history FOR SYSTEM_TIME ALL AS h
    DROP TABLE history
[mariadb] CREATE SEQUENCE counter START WITH 10
    CREATE TABLE counted (id INT DEFAULT NEXT VALUE FOR counter)
    INSERT INTO counted VALUES (), ()
    SELECT NEXT VALUE FOR counter, id FROM counted WHERE id = 11
    DROP TABLE counted
    DROP SEQUENCE shop.counter

-- Names that only look like tables of other schemas, or like sharded ones.
[text] CREATE PROCEDURE p1(IN `a b` VARCHAR(10) CHARACTER SET utf8mb4, OUT users INT) SQL SECURITY INVOKER BEGIN DECLARE EXIT HANDLER FOR SQLEXCEPTION BEGIN GET DIAGNOSTICS CONDITION 1 @m = MESSAGE_TEXT; RESIGNAL; END; INSERT INTO notes (body) VALUES (`a b`); SET users = LAST_INSERT_ID() > 0; SELECT COUNT(*) AS orders, EXTRACT(YEAR FROM NOW()) > 0, GROUP_CONCAT(DISTINCT p.category ORDER BY p.category SEPARATOR ',') g, CAST(MAX(p.id) AS CHAR(3)) FROM products p LEFT JOIN products q ON (p.id = q.id AND q.id IN (p.id, 2)) WHERE EXISTS (SELECT 1 FROM products z WHERE z.id = p.id); INSERT INTO products (id, title) VALUES (1, 'x') ON DUPLICATE KEY UPDATE products.title = VALUES(title); END
    CALL p1('x', @o)
    SELECT @o
    CALL p1('x')
    SET autocommit = 0
    CALL p1('y', @o)
    COMMIT
    DROP PROCEDURE p1
[text] CREATE PROCEDURE p2() BEGIN DECLARE i INT DEFAULT 0; DROP TEMPORARY TABLE IF EXISTS tt; CREATE TEMPORARY TABLE tt (id INT PRIMARY KEY, d DECIMAL(5,2), KEY k (d)) ENGINE=MEMORY; w: WHILE i < 3 DO SET i := i + 1; INSERT INTO tt VALUES (i, i); END WHILE w; WITH c AS (SELECT id, ROW_NUMBER() OVER (ORDER BY tt.id) rn FROM tt) SELECT c.id, c.rn FROM c; SELECT id INTO i FROM tt LIMIT 1; END
    CALL p2
    CALL p2()
    DROP PROCEDURE p2
