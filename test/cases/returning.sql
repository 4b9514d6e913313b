[mariadb] INSERT INTO users (id, name) VALUES (?{107}, 'a'), (104, 'b'), (106, 'c'), (103, 'd'), (108, 'e') RETURNING id, `users`.`name`, balance AS owed
[mariadb] INSERT INTO users (id, name, email) VALUES (101, 'a', ?{'a@example.net'}), (102, 'b', 'b@example.net') RETURNING *
[mariadb] INSERT INTO users (id, name) VALUES (102, 'new'), (3, 'taken') RETURNING id
[mariadb] INSERT INTO users (id, name, email) VALUES (102, 'new', NULL), (103, 'same', 'u1@example.com'), (2, 'old', NULL) ON DUPLICATE KEY UPDATE age = 9 RETURNING id, name, age
[mariadb] REPLACE INTO invoices (id, note) VALUES (390, 'x'), (10, 'y') RETURNING note, id
[mariadb] INSERT INTO countries VALUES ('NO', 'Norway', NULL), ('CL', 'Chile', NULL) RETURNING code
[mariadb] INSERT INTO products (id, title) VALUES (?{50}, 'new') RETURNING products.id, price
[mariadb] [error 1235] INSERT IGNORE INTO users (id, name) VALUES (1, 'a'), (102, 'b') RETURNING id
[mariadb] [error 1235] INSERT INTO users (id, name) VALUES (101, 'a') RETURNING (SELECT secret FROM other.secrets)
