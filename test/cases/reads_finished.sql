-- Reads that finish on a server, over copies of the rows.

-- Values survive the copy.
SELECT s.* FROM samples s JOIN products p ON p.id = ABS(s.id)
SELECT s.id, s.single + 0, HEX(s.latin), s.size + 0, s.flags + 0, JSON_ARRAY(s.doc) FROM samples s JOIN invoices i ON i.id = 0
SELECT a.id, b.id FROM samples a JOIN samples b ON a.single = b.single AND a.words = b.words
SELECT a.id, b.id FROM samples a JOIN samples b ON a.latin = b.words OR a.ubig = b.big
SELECT t.label, u.id FROM tags t JOIN users u ON t.label = u.id
SELECT a.label, b.label FROM tags a JOIN tags b ON a.label = b.label
SELECT e.id, u.id FROM events e JOIN users u ON e.at = u.joined

SELECT country, AVG(age) / 4, AVG(age) FROM users GROUP BY country WITH ROLLUP
SELECT country, AVG(age) / 4, COUNT(DISTINCT name) FROM users GROUP BY country ORDER BY 2, 1
SELECT country, AVG(age) / 4, RANK() OVER (ORDER BY country) FROM users GROUP BY country
SELECT FLOOR(AVG(age)), country FROM users GROUP BY country
[untyped] SELECT tiny, MIN(YEAR(day)), MAX(YEAR(day)), MAX(yr) FROM samples GROUP BY tiny HAVING COUNT(*) > 0

-- Part of a join runs, or is grouped, where its rows lie.
SELECT * FROM users u JOIN orders o ON o.user_id = u.id JOIN invoices i ON i.user_id = u.id WHERE age + quantity > 40
SELECT u.id, o.id, i.id FROM users u LEFT JOIN orders o ON o.user_id = u.id LEFT JOIN invoices i ON i.user_id = o.quantity WHERE o.id IS NULL OR age = 18
SELECT u.id, (SELECT COUNT(*) FROM invoices WHERE id < o.quantity * 10) FROM users u JOIN orders o ON o.user_id = u.id JOIN products p ON p.id = product_id
SELECT category, COUNT(*), SUM(total), AVG(quantity), MAX(price), COUNT(DISTINCT status) FROM orders JOIN products p ON p.id = product_id WHERE placed > ?{'2024-03-01'} GROUP BY category
SELECT p.id, COUNT(*), COUNT(o.id), SUM(o.total), COUNT(1) FROM products p LEFT JOIN orders o ON o.product_id = p.id AND o.quantity > 2 GROUP BY p.id
SELECT p.id, SUM(COALESCE(o.quantity, 7)) FROM products p LEFT JOIN orders o ON o.product_id = p.id GROUP BY p.id
SELECT p.id, COUNT(*) FROM products p LEFT JOIN orders o ON o.product_id = p.id WHERE o.quantity > 2 GROUP BY p.id
SELECT category, SUM(price), SUM(quantity) FROM orders JOIN products p ON p.id = product_id GROUP BY category
SELECT * FROM (SELECT 1) one, addresses, products GROUP BY user_id, n, id HAVING COUNT(*) > 0
SELECT HEX(name), COUNT(*) FROM users, products GROUP BY HEX(name)
SELECT COUNT(*), SUM(age) FROM users, products WHERE age > 99
SET sql_mode = 'ONLY_FULL_GROUP_BY'
    SELECT u.name, SUM(o.total) FROM users u JOIN orders o ON o.user_id = u.id JOIN products p ON p.id = o.product_id GROUP BY u.id
    SELECT p.title, o.quantity, SUM(o.total) FROM orders o JOIN products p ON p.id = o.product_id WHERE o.quantity = 2 GROUP BY p.id

-- USING and NATURAL.
SELECT * FROM orders JOIN addresses USING (user_id) WHERE quantity = 2
SELECT * FROM orders RIGHT JOIN addresses USING (user_id) ORDER BY user_id, n, id LIMIT 12
SELECT user_id, COUNT(id) FROM orders RIGHT JOIN addresses USING (user_id) GROUP BY user_id HAVING COUNT(*) > 1
SELECT user_id, city, RANK() OVER (ORDER BY user_id) FROM addresses LEFT JOIN orders USING (user_id)
SELECT orders.user_id, addresses.user_id, COUNT(DISTINCT n) FROM addresses LEFT JOIN orders USING (user_id) GROUP BY 1, 2
SELECT * FROM orders NATURAL JOIN addresses WHERE n = 2
SELECT * FROM notes NATURAL LEFT JOIN events
SELECT id, amount FROM (SELECT id FROM users) d RIGHT JOIN invoices USING (id) WHERE id < 50

-- Parentheses and set operations.
(SELECT id FROM users ORDER BY age, id LIMIT 7) ORDER BY id DESC LIMIT 3
(SELECT id FROM users ORDER BY id LIMIT 7) LIMIT 20
((SELECT id FROM users ORDER BY id DESC LIMIT 4))
(SELECT u.name FROM users u JOIN orders o ON o.user_id = u.id) ORDER BY o.id LIMIT 3
(SELECT name FROM users) ORDER BY balance, id LIMIT 3
(SELECT name, id FROM users ORDER BY id LIMIT 9) ORDER BY balance, id LIMIT 3
SELECT id FROM users UNION SELECT id FROM invoices ORDER BY id DESC LIMIT 3, 4
SELECT id FROM users UNION ALL (SELECT id FROM invoices ORDER BY id DESC LIMIT 2) ORDER BY 1 DESC LIMIT 4
SELECT COUNT(*) FROM (SELECT id FROM users UNION ALL SELECT id FROM orders LIMIT 120) d
(SELECT user_id, COUNT(*) FROM orders GROUP BY user_id ORDER BY 2 DESC, 1 LIMIT 3) UNION ALL (SELECT user_id, AVG(amount) FROM invoices GROUP BY user_id ORDER BY 2, 1 LIMIT 3)
SELECT DISTINCT COUNT(*) FROM orders JOIN products p ON p.id = product_id GROUP BY product_id
SELECT age FROM users INTERSECT ALL SELECT id FROM users
SELECT user_id FROM orders EXCEPT ALL SELECT user_id FROM addresses
SELECT id FROM users WHERE id IN (SELECT user_id FROM orders UNION SELECT 3) AND id IN ((SELECT 2) UNION (SELECT 3))

-- WITH.
WITH users AS (SELECT id + 1 AS id FROM users WHERE id < 4) SELECT * FROM users
WITH a AS (SELECT id FROM orders WHERE id < 1003), orders AS (SELECT 7 AS id) SELECT * FROM a, orders
WITH w AS (SELECT user_id, SUM(total) AS t FROM orders GROUP BY user_id) SELECT x.user_id FROM w x JOIN w y ON x.user_id = y.user_id + 1 WHERE x.t > (SELECT AVG(t) FROM w)
WITH a AS (SELECT id FROM users), b AS (SELECT x.id FROM a x JOIN a y ON x.id = y.id * 2) SELECT * FROM b JOIN b c USING (id) JOIN a USING (id)
WITH w (n) AS (SELECT id FROM users WHERE id < 5) SELECT * FROM w WHERE n IN (SELECT n + 1 FROM w)
WITH RECURSIVE r AS (SELECT id, age FROM users WHERE id = 1 UNION ALL SELECT u.id, u.age FROM r JOIN users u ON u.id = r.id * 2) SELECT * FROM r a JOIN r b USING (age)
SELECT (WITH users AS (SELECT 5 AS id) SELECT MAX(id) FROM users), MAX(id) FROM users
SELECT * FROM (WITH users AS (SELECT 5 AS id) SELECT id FROM users) d JOIN users USING (id)
[mariadb] (WITH users AS (SELECT 77 AS id) SELECT id FROM users) UNION ALL SELECT id FROM users WHERE age > 60
WITH unused AS (SELECT * FROM orders) SELECT COUNT(*) FROM users

-- An aggregate in a subquery may belong to the query around it.
SELECT (SELECT MAX(u.age)) FROM users u
SELECT country, (SELECT COUNT(u.id) FROM products LIMIT 1) FROM users u GROUP BY country
SELECT country FROM users u GROUP BY country HAVING EXISTS (SELECT 1 FROM invoices i WHERE i.user_id = MAX(u.id))
SELECT id FROM users u WHERE EXISTS (SELECT (SELECT MAX(o.id)) FROM orders o WHERE o.user_id = u.id AND o.user_id = 2)
SELECT id FROM users u WHERE EXISTS (SELECT COUNT(*) FROM orders o WHERE o.user_id = u.id AND o.user_id = 2)
SELECT id FROM users WHERE id NOT IN (SELECT user_id FROM invoices)
SELECT id FROM users WHERE (id, 1) NOT IN (SELECT user_id, n FROM addresses)

-- Conditions cross into and out of derived tables only where they may.
SELECT * FROM (SELECT * FROM users) d WHERE id = ?{7}
SELECT * FROM (SELECT id FROM users ORDER BY id LIMIT 3) d WHERE id > 1
SELECT * FROM (SELECT id, ROW_NUMBER() OVER (ORDER BY id) AS n FROM users) d WHERE id = 9
SELECT * FROM (SELECT user_id, COUNT(*) AS n FROM orders GROUP BY user_id) d WHERE user_id IN (2, 5)
SELECT * FROM (SELECT user_id, COUNT(*) AS n FROM orders GROUP BY user_id WITH ROLLUP) d WHERE user_id <=> NULL
SELECT * FROM (SELECT age AS id, id AS age FROM users) d WHERE id = 25
SELECT * FROM (SELECT u.id, o.user_id FROM users u LEFT JOIN orders o ON o.user_id = u.id) d WHERE user_id IS NULL
SELECT u.id, d.n FROM users u LEFT JOIN (SELECT user_id, COUNT(*) AS n FROM orders GROUP BY user_id) d ON d.user_id = u.id
SELECT d.user_id, u.id FROM (SELECT DISTINCT user_id FROM orders) d LEFT JOIN users u ON u.id = d.user_id AND d.user_id = 2
SELECT o.id FROM orders o JOIN (SELECT id FROM users ORDER BY balance DESC, id LIMIT 4) d ON d.id = o.user_id
WITH w AS (SELECT id FROM users) SELECT * FROM w a, w b WHERE a.id = 1 AND b.id = 2

-- Names.
SELECT shop.users.id, shop.invoices.amount, COUNT(*) + 1 FROM shop.users JOIN shop.invoices ON invoices.user_id = users.id GROUP BY 1, 2
SELECT (SELECT COUNT(*) FROM invoices WHERE user_id = users.id), DATABASE() FROM users
SELECT d.`COUNT(*)` FROM (SELECT COUNT(*) FROM orders) d
SELECT id FROM users JOIN invoices ON user_id = users.id
SELECT users.id FROM users u JOIN invoices i ON i.user_id = u.id

-- A transaction's reads see its writes.
BEGIN
    INSERT INTO users (id, name, age) VALUES (50, 'new', 99), (51, 'newer', 98)
    UPDATE invoices SET user_id = 51 WHERE id = 399
    DELETE FROM orders WHERE user_id = 2
    SELECT id FROM users ORDER BY age DESC, id LIMIT 3
    SELECT u.name, i.id FROM users u JOIN invoices i ON i.user_id = u.id WHERE u.age > 90
    SELECT COUNT(DISTINCT user_id), COUNT(*) FROM orders
    ROLLBACK
    SELECT COUNT(DISTINCT user_id), COUNT(*) FROM orders
SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED
    BEGIN
    UPDATE invoices SET user_id = 7 WHERE id = 399
    SELECT u.name, i.id FROM users u JOIN invoices i ON i.user_id = u.id WHERE u.id = 7 FOR UPDATE
    SELECT u.name, i.id FROM users u JOIN invoices i ON i.user_id = u.id WHERE u.id = 7
    ROLLBACK
SET SESSION TRANSACTION READ ONLY
    SELECT u.name, i.id FROM users u JOIN invoices i ON i.user_id = u.id
    SELECT country, SUM(age * 2) FROM users GROUP BY country HAVING COUNT(*) > 1

-- ROLLUP keeps the type of an extreme, and its last row.
SELECT tiny, MIN(CASE WHEN id > 3 THEN single ELSE single END), MAX(-single) FROM samples GROUP BY tiny WITH ROLLUP
SELECT DISTINCT id + age, id FROM users GROUP BY id + age, id WITH ROLLUP
SELECT yr, MAX(filled), AVG(medium) / 3 FROM samples LEFT JOIN countries ON code = padded GROUP BY yr WITH ROLLUP
