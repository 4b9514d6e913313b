<?php
// Prints what PDO reports. Arguments: host:port, database.
[$host, $port] = explode(':', $argv[1]);
foreach ([true, false] as $emulated) {
    $db = new PDO("mysql:host=$host;port=$port;dbname=$argv[2];charset=utf8mb4", 'app', 'app', [PDO::ATTR_EMULATE_PREPARES => $emulated]);

    $db->beginTransaction();
    $db->prepare('INSERT INTO people (name, age) VALUES (?, ?)')->execute(["O'Hara 😀", 70]);
    $find = $db->prepare('SELECT name FROM people WHERE id = :id');
    $find->execute(['id' => $db->lastInsertId()]);
    echo 'inserted: ', $find->fetchColumn(), ' in ', $find->getColumnMeta(0)['table'], "\n";
    $find->closeCursor();
    echo 'changed: ', $db->exec('UPDATE people SET age = age + 1'), "\n";
    $db->rollBack();

    $page = $db->prepare('SELECT name FROM people ORDER BY age DESC LIMIT ?');
    $page->bindValue(1, 3, PDO::PARAM_INT);
    $page->execute();
    echo 'oldest: ', implode(' ', $page->fetchAll(PDO::FETCH_COLUMN)), "\n";

    try {
        $db->exec("INSERT INTO people (id, name) VALUES (1, 'again')");
    } catch (PDOException $e) {
        echo 'duplicate: ', $e->errorInfo[1], "\n";
    }
}
