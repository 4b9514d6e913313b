-- Reads whose parts the hub puts together by itself.

-- Order, for every type.
SELECT id FROM samples ORDER BY ubig DESC, big, id
SELECT id, exact FROM samples ORDER BY exact, id
SELECT id FROM samples ORDER BY single, approx, id
SELECT id, filled, bits FROM samples ORDER BY bits, filled, id
SELECT id, clock FROM samples ORDER BY clock DESC, id
SELECT id FROM samples ORDER BY day, moment, stamp, yr, id
SELECT id, size, flags FROM samples ORDER BY size, flags DESC, id
SELECT id FROM samples ORDER BY padded, words, latin, cased, id
SELECT id FROM samples ORDER BY raw, bytes, id
SELECT id FROM samples ORDER BY story, lump, id
SELECT id FROM users ORDER BY name COLLATE utf8mb4_bin DESC, id
SELECT id FROM users ORDER BY FIELD(country, ?{'JP'}, ?{'DE'}) DESC, id LIMIT ?{7} OFFSET ?{2}
SELECT id, age AS name FROM users ORDER BY name, users.name, id
SELECT id, -age AS age FROM users ORDER BY age + 0, id
SELECT u.age + U.id, U.age + u.id FROM users u JOIN users U USING (id) ORDER BY U.age + u.id, u.id
SELECT u.id, u.id + u.id FROM users u JOIN orders U ON U.user_id = u.id ORDER BY U.id + U.id
SELECT id FROM users ORDER BY ?{1}, id DESC
SELECT * FROM users ORDER BY 5, 1 LIMIT 18446744073709551615 OFFSET 35
SELECT id FROM users ORDER BY id LIMIT 0
SELECT id FROM users ORDER BY 9
SELECT id FROM users ORDER BY absent

-- Groups.
SET sql_mode = 'ONLY_FULL_GROUP_BY'
    SELECT COUNT(*) FROM users ORDER BY id
    SELECT DATE_FORMAT(placed, '%Y-%m'), COUNT(*) FROM orders GROUP BY DATE_FORMAT(placed, '%Y-%m') ORDER BY DATE_FORMAT(placed, '%Y-%m')
    SELECT LEFT(country, 1), SUM(balance) FROM users GROUP BY 1 ORDER BY LEFT(country, 1) DESC
    SELECT name, COUNT(*) FROM users GROUP BY country
    [outcome] SELECT COUNT(*) FROM users GROUP BY country ORDER BY name
    SELECT COUNT(*), MAX(age) FROM users GROUP BY id ORDER BY balance, id
    SELECT u.id, u.name, COUNT(*) FROM users u JOIN orders o ON o.user_id = u.id GROUP BY u.id ORDER BY 3, 1
    SELECT o.id, o.total, COUNT(*) FROM orders o JOIN addresses a USING (user_id) GROUP BY o.id HAVING COUNT(*) > 1
    SELECT d.name, COUNT(*) FROM (SELECT u.id, u.name FROM users u JOIN orders o ON o.user_id = u.id) d GROUP BY d.id
    SELECT d.name FROM (SELECT id, name FROM users ORDER BY id LIMIT 5) d GROUP BY d.id
[text] SELECT age DIV ?{10} AS decade, COUNT(*) FROM users GROUP BY decade ORDER BY decade
SELECT COUNT(*), SUM(total), AVG(total), MIN(placed), MAX(status) FROM orders WHERE id < 0
SELECT SUM(ubig), AVG(big), SUM(exact), AVG(exact), MIN(clock), MAX(stamp), MIN(size), MAX(flags), MAX(yr) FROM samples
SET div_precision_increment = 9
    SELECT status, AVG(total), AVG(quantity) FROM orders GROUP BY status ORDER BY status
SELECT user_id, MIN(status) FROM orders GROUP BY user_id ORDER BY MIN(status), user_id
[untyped] SELECT tiny, MIN(YEAR(day)), MAX(YEAR(day)), MAX(yr) FROM samples GROUP BY tiny
SELECT id, YEAR(day) FROM samples ORDER BY 2, 1
SELECT id, ROUND(SUM(balance), 1) FROM users GROUP BY id ORDER BY 2, 1 LIMIT 5
SELECT user_id, SUM(quantity) + 1 FROM orders GROUP BY user_id ORDER BY SUM(quantity) + 1 DESC, 1 LIMIT 5
SELECT DISTINCT size, yr FROM samples ORDER BY size DESC, yr

-- Each sub-table is sent only its own keys of a long list.
SELECT id FROM users WHERE id IN (1, 2, 3, 4, 5, 6, 7, -8, 9, 10, 11, 99) ORDER BY id
SELECT u.id, i.id FROM users u JOIN invoices i ON i.user_id = u.id WHERE u.id IN (1, 2, 3, 7, 14, 21, 28, 35) AND i.id IN (0, 10, 20, 30, 99, 199, 200, 399)
SELECT u.id, o.id FROM users u LEFT JOIN orders o ON o.user_id = u.id AND o.user_id IN (2, 5, 10, 17, 26, 37, 7, 22) WHERE u.id < 12
SELECT country, MAX(age + 1) FROM users WHERE id IN (1, 2, 3, 4, 5, 6, 7, 8, 9) GROUP BY country HAVING COUNT(*) > 0

-- Derived tables that each sub-table can make its share of.
SELECT COUNT(*), SUM(n) FROM (SELECT age + 1 AS n FROM users WHERE id > ?{3}) d
SELECT SUM(q), AVG(q) FROM (SELECT balance / 7 AS q FROM users) d
SELECT n, COUNT(*) FROM (SELECT user_id, COUNT(*) AS n FROM orders GROUP BY user_id) d GROUP BY n ORDER BY n
SELECT COUNT(*) FROM (SELECT DISTINCT user_id, status FROM orders) d
SELECT COUNT(*) FROM (SELECT DISTINCT status FROM orders) d
SELECT COUNT(*) FROM (SELECT user_id FROM orders GROUP BY user_id WITH ROLLUP) d
SELECT COUNT(*) FROM (SELECT MAX(user_id) AS user_id FROM orders) d
SELECT COUNT(*) FROM (SELECT id FROM users LIMIT 5) d
SELECT code, COUNT(id) FROM countries LEFT JOIN (SELECT id, country FROM users) d ON country = code GROUP BY code
SELECT status FROM (SELECT id, status FROM orders) d ORDER BY status DESC, id LIMIT 30

-- Parameters in the select list, and random order.
SELECT ?{1}, ?{'a'}, ?{NULL}, ?{1.50}, ?{2e0}, id + ?{1} AS next FROM users ORDER BY id
SELECT country, SUM(age * ?{1.5}) AS a, MAX(CONCAT(?{'x'}, id)) AS b FROM users GROUP BY country HAVING COUNT(*) > ?{5}
SELECT id, balance * ?{1.5}, balance + ?{2}, COALESCE(age, ?{0}) FROM users
SELECT SUM(balance * ?{1.5}), AVG(age + ?{2}), MAX(balance + ?{'0.5'}) FROM users
SELECT id FROM users ORDER BY age * ?{-1}, id LIMIT ?{4}
[unordered] SELECT * FROM users ORDER BY RAND()
[unordered] SELECT id > 0 FROM users ORDER BY RAND() DESC LIMIT 2, 5
SELECT id FROM users ORDER BY RAND(7) * 0, id LIMIT 3

-- What the session asks for.
SET sql_select_limit = 3
    SELECT id FROM users ORDER BY id
    SELECT id FROM users ORDER BY id LIMIT 5
    SELECT country, COUNT(*) FROM users GROUP BY country ORDER BY country
    SELECT u.id, i.id FROM users u JOIN invoices i ON i.user_id = u.id ORDER BY 2 DESC
SET time_zone = '-08:00'
    SELECT id, stamp FROM samples ORDER BY stamp, id
    SELECT MIN(stamp), MAX(stamp), COUNT(DISTINCT stamp) FROM samples WHERE stamp > '2000-01-01 02:00:00'
    SELECT s.stamp, DATE(s.stamp) FROM samples s JOIN products p ON p.id = s.id
SET NAMES latin1
    SELECT id, name FROM users ORDER BY name, id
    SELECT s.words, s.latin FROM samples s JOIN products p ON p.id = s.id
SELECT COUNT(DISTINCT t) FROM (SELECT NOW(6) AS t FROM users UNION ALL SELECT NOW(6) FROM invoices) d
SELECT MIN(NOW(6)) = MAX(NOW(6)), MAX(CURTIME(6)) = CURTIME(6) FROM orders
SELECT id FROM users ORDER BY id LIMIT ?{5}, ?{10}
    SELECT FOUND_ROWS()
    SELECT id FROM users ORDER BY id LIMIT 10 OFFSET 35
    SELECT FOUND_ROWS()
    SELECT id FROM products ORDER BY id LIMIT 2, 3
    SELECT FOUND_ROWS()
    SELECT SQL_CALC_FOUND_ROWS id FROM users ORDER BY id LIMIT 2, 3
    SELECT FOUND_ROWS()

-- Columns say which table they come from.
[exact] SELECT * FROM users WHERE age > 60
[exact] SELECT u.id, o.total AS paid FROM users u JOIN orders o ON o.user_id = u.id WHERE o.quantity = 2

-- Values with more digits than their types hold.
SELECT id, SEC_TO_TIME(id / 7), FROM_UNIXTIME(id / 7), MAKETIME(1, 1, id / 7) FROM users
SELECT * FROM (SELECT id, CONCAT(id * -1.2345678901234567e-15) AS c FROM users) d
SELECT id, CONCAT(x) FROM (SELECT id, id * -1.2345678901234567e-15 AS x FROM users) d
SELECT id, CONCAT(id * '-1.2345678901234567e-15') FROM users
SELECT CONCAT(MAX(CONCAT(id * -1.2345678901234567e-15)), '') FROM users
SELECT id, fixed / 7, -single FROM samples

-- FOUND_ROWS() after an offset that passes the last row.
SELECT id FROM users ORDER BY id LIMIT 5 OFFSET ?{100}
    SELECT FOUND_ROWS()
    SELECT id FROM users LIMIT 5 OFFSET 40
    SELECT FOUND_ROWS()
    SELECT id FROM users LIMIT 0 OFFSET 4
    SELECT FOUND_ROWS()
    SELECT id FROM users WHERE id = 3 LIMIT 5 OFFSET 2
    SELECT FOUND_ROWS()
    SELECT age FROM users GROUP BY age HAVING COUNT(*) > 1 LIMIT 50, 2
    SELECT FOUND_ROWS()

-- Terms that are not what they seem.
SELECT age, id FROM users ORDER BY +1, id LIMIT 9
SELECT age, COUNT(*) FROM users GROUP BY +1
SELECT age, id FROM users ORDER BY TRUE, id LIMIT 9
SELECT id, 'age' FROM users ORDER BY age, id LIMIT 9
SELECT id, N'age' FROM users ORDER BY age, id LIMIT 9
SELECT id, 'a' 'ge' FROM users ORDER BY age, id LIMIT 9
SELECT id, NAME_CONST('age', 1) FROM users ORDER BY age, id LIMIT 9
SELECT CONCAT(AVG(fixed)), CONCAT(SUM(fixed)) FROM samples
SELECT JSON_ARRAY(MAX(age > 3)) FROM users
SELECT MAX(DATE_FORMAT(day, '%W')) = MIN(words), MIN('é') = MAX(latin) FROM samples

-- Hints that set variables.
[mysql] SELECT /*+ SET_VAR(div_precision_increment = 9) */ AVG(age), MAX(age / 7) FROM users
    SELECT /*+ SET_VAR(group_concat_max_len=4) MAX_EXECUTION_TIME(60000) */ user_id, LENGTH(GROUP_CONCAT(id)) FROM orders GROUP BY user_id
    SELECT /*+ SET_VAR(time_zone = '+03:00') */ stamp FROM samples WHERE id = 4
    [error 1235] SELECT /*+ SET_VAR(time_zone = '+03:00') */ stamp FROM samples
    [error 1235] INSERT /*+ SET_VAR(sql_mode = 'NO_AUTO_VALUE_ON_ZERO') */ INTO tickets VALUES (0, 'zero')

-- Functions whose values a column of their own type would cut, clip or pad.
SELECT id, PERIOD_ADD(200001, moment) FROM samples
SELECT id, IFNULL(raw, DATE'2024-01-05') FROM samples
SELECT id, JSON_OBJECT('a', raw) FROM samples WHERE id IN (4, 5, 6, 7)
SELECT MAX(PERIOD_ADD(200001, moment)) + 0 FROM samples
SELECT MIN(CAST(exact AS FLOAT)) FROM samples
SELECT id, IF(id % 2, tiny, exact), CASE WHEN id > 3 THEN 2.5 ELSE 3 END FROM samples
SELECT id, CASE WHEN id > 3 THEN yr ELSE tiny END FROM samples
SELECT id FROM samples ORDER BY ROUND(clock), id
SELECT id, COALESCE(latin, bytes) FROM samples
SELECT id FROM samples ORDER BY PERIOD_ADD(200001, stamp), id
SELECT MIN(id), COUNT(*) FROM users GROUP BY STR_TO_DATE(2000 + age, '%Y')
SELECT id, day DIV fixed FROM samples

-- A quantity in parentheses is not the function INTERVAL().
SELECT id, joined + INTERVAL (id * 2) DAY AS due FROM users WHERE joined - INTERVAL (age) + 1 DAY < '2024-03-01' AND id > ?{3} ORDER BY due, id
SELECT id, INTERVAL (id) MONTH + joined, INTERVAL(id, 2, 20) FROM users WHERE joined + INTERVAL (SELECT MAX(o.quantity) FROM orders o, countries) DAY > '2024-06-01' AND id < 30
