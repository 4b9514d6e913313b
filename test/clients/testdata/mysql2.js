// Prints what mysql2 reports. Arguments: host:port, database.
const mysql = require('mysql2/promise');

async function main(address, database) {
  const pool = mysql.createPool({
    uri: `mysql://app:app@${address}/${database}`,
    multipleStatements: true, supportBigNumbers: true, bigNumberStrings: true,
  });

  const found = await Promise.all([1, 2, 3, 4, 5].map((id) => pool.execute('SELECT name FROM people WHERE id = ?', [id])));
  console.log('by key:', ...found.map(([rows]) => rows[0].name));

  const [inserted] = await pool.query('INSERT INTO people (name, age) VALUES ?', [[['Fin', 1], ['Gil', 2]]]);
  const [[first], [column]] = await pool.execute('SELECT name FROM people WHERE id = ?', [inserted.insertId]);
  console.log('inserted:', inserted.affectedRows, first.name, 'in', column.orgTable);

  const [updated] = await pool.execute('UPDATE people SET age = ? WHERE age < ?', [2, 3]);
  console.log('matched and changed:', updated.affectedRows, updated.changedRows);

  const [[[count], tables]] = await pool.query('SELECT COUNT(*) AS n FROM people; SHOW TABLES');
  console.log('two results:', count.n, ...tables.flatMap(Object.values));
  await pool.end();
}

main(...process.argv.slice(2));
