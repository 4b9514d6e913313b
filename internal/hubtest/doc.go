// Package hubtest tests a hub end to end, against a reference server that holds the same data whole.
// Each flavor has three servers, shared by all tests of a package: two nodes and the reference.
//
//	func TestMain(m *testing.M) { hubtest.Main(m) }
//
//	hubtest.Each(t, func(t *testing.T, hub *hubtest.Hub) {
//		pair := hub.Pair(t)                                  // a session on the hub and one on the reference
//		pair.Compare("SELECT name FROM users ORDER BY id")   // as text
//		pair.ComparePrepared("SELECT * FROM users WHERE id = ?", 7)
//		hub.Connect(t).Refused(1235, "...")                  // the hub alone
//	})
//
// # The shared fixture
//
// [Shared] and [Each] give the hub of fixture.go, whose schemas are shop and other. A test that
// writes to it calls [Hub.Restore] afterwards, drops what it created, and does not run in parallel.
// [Start] gives a test a hub of its own, with fresh databases. Both have these users, whose
// password is their name: app (the first schema), reader (the same, read-only), neighbor (the
// second schema) and root (admin, every schema).
//
// # Case files
//
// [Hub.RunCases] runs a file of cases. A case starts at an unindented line, and each indented line
// after it is a further statement on the same connection. Lines that start with "--" are comments.
//
//	SELECT name FROM users WHERE id = ?{7} OR name = ?{'ann'}
//	[mysql] BEGIN
//	    UPDATE users SET age = 1 WHERE id = 3
//	    [error 1235] SELECT ...
//	    ROLLBACK
//
// A case runs twice: as text, and with its queries and writes prepared, each ?{literal} being a
// parameter. Rows, their order under a top-level ORDER BY, column names, kinds of column, affected
// rows and error numbers must agree. After a case that may have written, [Hub.Restore] compares all
// tables and puts the data back. Options in brackets go before a statement:
//
//	[mariadb] [mysql]  run the whole case on that flavor only
//	[text]             run the whole case as text only
//	[unordered]        ignore the order of rows, as when ORDER BY leaves ties
//	[untyped]          ignore the kinds of columns
//	[exact]            also compare all column metadata, the warning count and the OK packet's text
//	[outcome]          compare only success, or the error number
//	[error N]          run on the hub alone, and expect that error
//
// To run one file on one flavor: go test ./test -run TestCases/MariaDB/routing
package hubtest
