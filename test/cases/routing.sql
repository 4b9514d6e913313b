-- Hash rules
[exact] SELECT * FROM users WHERE id = ?{7}
[exact] SELECT * FROM samples
SELECT id FROM users WHERE id IN (?{1}, ?{2}, ?{2}, ?{NULL}, 400) ORDER BY id
UPDATE users SET age = ?{3} WHERE id = ?{6}
    SELECT age FROM users WHERE id = 6
