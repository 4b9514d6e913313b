-- Rows of one shape share a plan, and each keeps its own values.
[exact] INSERT INTO addresses VALUES (?{70}, 1, UPPER(?{'a'})), (?{71}, 2, NULL), (?{72}, 3, UPPER(?{'b'})), (?{73}, 4, NULL), (?{-74}, 5, UPPER(?{'c'}))
INSERT INTO addresses VALUES (70, /* a */ 1, 'a'), /* b */ (71, /* c */ 2, 'b'), (72, 3, 'c') /* d */, (73, 4, 'd')
INSERT INTO addresses (city, n, user_id) VALUES ('a', 1, ?{70} + 1), ('b', 2, ?{72} + 2), ('c', 3, 75), ('d', 4, ?{76} + 3)
INSERT INTO addresses (n, user_id, city) VALUES (3, n + 70, 'a'), (4, n + 71, 'b'), (5, n + 72, 'c')
INSERT INTO addresses VALUES (70, 1, LOWER('A')), (71, 1, LOWER('B')), (72, LOWER('C')), (73, LOWER('D'))
[exact] INSERT INTO addresses VALUES (?{2}, 1, LOWER('A')), (?{71}, 1, LOWER('B')), (?{3}, 1, LOWER('C')) ON DUPLICATE KEY UPDATE city = CONCAT(VALUES(city), ?{'!'})
[mysql] INSERT INTO addresses VALUES ROW(?{70}, 1, 'a'), ROW(?{71}, 2, 'b'), ROW(?{72}, 3, 'c')
[mysql] INSERT INTO addresses VALUES (?{2}, 1, LOWER('A')), (?{3}, 1, LOWER('B')) AS new ON DUPLICATE KEY UPDATE city = new.city
[mariadb] INSERT INTO addresses VALUES (?{70}, 1, LOWER('A')), (?{71}, 2, LOWER('B')), (?{72}, 3, LOWER('C')) RETURNING city, user_id

-- Rows that the hub has to edit
INSERT INTO addresses VALUES (70, 1, (SELECT title FROM products WHERE id = ?{1})), (71, 1, (SELECT title FROM products WHERE id = ?{2}))
INSERT INTO addresses VALUES (70, 1, (SELECT name FROM countries WHERE code = ?{'DE'})), (71, 1, (SELECT name FROM countries WHERE code = ?{'FR'}))
INSERT INTO addresses VALUES (70, 1, (SELECT name FROM users WHERE id = ?{1})), (71, 1, (SELECT name FROM users WHERE id = ?{2}))
INSERT INTO notes VALUES (70, 1, (SELECT name FROM users WHERE id = ?{1})), (71, 1, (SELECT name FROM users WHERE id = ?{2}))
DO LAST_INSERT_ID(70)
    INSERT INTO addresses VALUES (LAST_INSERT_ID(), 1, 'a'), (LAST_INSERT_ID(), 2, 'b'), (71, LAST_INSERT_ID(), 'c'), (72, LAST_INSERT_ID(), 'd')

-- Unique keys that lack the rule key
[exact] INSERT INTO users (id, name, email) VALUES (70, LOWER('A'), ?{'a@x'}), (71, LOWER('B'), ?{'b@x'}), (72, LOWER('C'), ?{'c@x'})
    INSERT INTO users (id, name, email) VALUES (73, 'd', ?{'d@x'}), (74, 'e', ?{'c@x'})
[exact] INSERT IGNORE INTO users (id, name, email) VALUES (?{70} + 0, 'a', 'a@x'), (?{71} + 0, 'b', 'u1@example.com'), (?{72} + 0, 'c', 'a@x'), (?{73} + 0, 'd', 'd@x')
[exact] REPLACE INTO users (id, name, email) VALUES (?{70}, 'a', 'a@x'), (?{71}, 'b', 'u1@example.com'), (?{72}, 'c', 'a@x')
[exact] INSERT INTO users (id, name, email) VALUES (70, 'a', LOWER(?{'A@X'})), (71, 'b', LOWER(?{'B@X'})), (72, 'c', LOWER(?{'C@X'}))

-- Ids, and tables that are global or unsharded
INSERT INTO tickets VALUES (?{70}, LOWER('A')), (?{71.4}, LOWER('B')), (?{72}, LOWER('C')), (?{73.6}, LOWER('D'))
INSERT INTO countries VALUES (?{'AT'}, UPPER('a'), NULL), (?{'BE'}, UPPER('b'), NULL), (?{'CH'}, UPPER('c'), NULL)
INSERT INTO notes (id, body) VALUES (?{70}, UPPER('a')), (?{71}, UPPER('b')), (?{0}, UPPER('c'))
    SELECT LAST_INSERT_ID()
