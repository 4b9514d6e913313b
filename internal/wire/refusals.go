package wire

import "github.com/go-mysql-org/go-mysql/mysql"

// FailsCheck reports the error of a CHECK constraint, on either kind of server.
func FailsCheck(err error) bool {
	const onMySQL, onMariaDB = 3819, 4025
	return Code(err) == onMySQL || Code(err) == onMariaDB
}

// RefusesRow reports whether a table's definition has kept out a row, whatever other rows it has.
func RefusesRow(err error) bool {
	return FailsCheck(err) || Code(err) == mysql.ER_NO_PARTITION_FOR_GIVEN_VALUE || Code(err) == mysql.ER_CANT_CREATE_GEOMETRY_OBJECT
}
