-- A view that the hub keeps
[text] CREATE VIEW big AS SELECT o.status, u.name AS buyer, o.quantity, o.total * 2 AS twice, CONCAT(u.name, '!') AS loud FROM orders o JOIN users u ON u.id = o.user_id
    SHOW FULL TABLES LIKE 'b%'
    DESCRIBE big
    SHOW COLUMNS FROM big LIKE 'b%'
    SHOW COLUMNS FROM shop.big WHERE Type LIKE 'enum%'
    SHOW INDEX FROM big
    SELECT table_name, table_type, engine, table_rows, table_comment FROM information_schema.tables WHERE table_schema = 'shop' AND table_type = 'VIEW'
    SELECT table_name, check_option FROM information_schema.views WHERE table_schema = 'shop'
    SELECT column_name, ordinal_position, column_type, collation_name, is_nullable FROM information_schema.columns WHERE table_schema = 'shop' AND table_name = 'big'
    SHOW TABLES WHERE (SELECT COUNT(*) FROM big) > 0
    DROP VIEW big
    SHOW TABLES

-- Objects that a server keeps
[text] CREATE VIEW cheap AS SELECT id, title FROM shop.products WHERE price < 5
    SHOW FULL COLUMNS FROM cheap
    SELECT view_definition, is_updatable FROM information_schema.views WHERE table_schema = 'shop'
    DROP VIEW cheap
[text] CREATE FUNCTION twice(n INT) RETURNS INT DETERMINISTIC COMMENT 'shop_main.' RETURN n * 2
    SELECT routine_schema, routine_name, routine_definition, routine_comment FROM information_schema.routines WHERE routine_schema = 'shop'
    SELECT specific_schema, parameter_name, dtd_identifier FROM information_schema.parameters WHERE specific_name = 'twice'
    SHOW PROCEDURE STATUS LIKE 'twice'
    DROP FUNCTION twice

[text] LOCK TABLES users READ
    SHOW COLUMNS FROM orders
    SELECT COUNT(*) FROM information_schema.columns WHERE table_schema = 'shop'
    UNLOCK TABLES

[text] CREATE TABLE listing AS SELECT CONCAT(table_name) AS name FROM information_schema.tables WHERE table_schema = 'shop' AND table_name LIKE '%ers'
    SELECT * FROM listing
    DROP TABLE listing
[text] CREATE TABLE listing AS SELECT u.id, c.ordinal_position AS n FROM users u JOIN information_schema.columns c ON c.ordinal_position = u.id WHERE table_schema = 'shop' AND table_name = 'tags'
    SELECT * FROM listing
    DROP TABLE listing
[text] [error 1235] CREATE VIEW listing AS SELECT table_name FROM information_schema.tables
[text] [error 1235] CREATE PROCEDURE listing() SELECT table_name FROM information_schema.tables
