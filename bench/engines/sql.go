package engines

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"
)

// sqlClient is the part of a Client that database/sql gives.
type sqlClient struct{ conn *sql.Conn }

func (c sqlClient) Query(query string) (Rows, error) {
	rows, err := c.conn.QueryContext(context.Background(), query)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	if err != nil {
		return nil, err
	}
	result := Rows{}
	for rows.Next() {
		row, cells := make([]string, len(columns)), make([]any, len(columns))
		for i := range row {
			cells[i] = (*textCell)(&row[i])
		}
		if err := rows.Scan(cells...); err != nil {
			return nil, err
		}
		result = append(result, row)
	}
	return result, rows.Err()
}

type textCell string

func (c *textCell) Scan(value any) error {
	switch v := value.(type) {
	case nil:
		*c = null
	case []byte:
		*c = textCell(v)
	case float64:
		*c = textCell(strconv.FormatFloat(v, 'f', -1, 64))
	case time.Time:
		*c = textCell(v.UTC().Format("2006-01-02 15:04:05.000000"))
	default:
		*c = textCell(fmt.Sprint(v))
	}
	return nil
}

// Lookup goes beneath database/sql, which would copy each of the row's cells once more.
func (c sqlClient) Lookup(table string) (func(id int64) error, error) {
	var statement driver.Stmt
	err := c.conn.Raw(func(conn any) (err error) {
		statement, err = conn.(driver.Conn).Prepare("SELECT * FROM " + table + " WHERE id = ?")
		return err
	})
	return func(id int64) error {
		rows, err := statement.(driver.StmtQueryContext).QueryContext(context.Background(), []driver.NamedValue{{Ordinal: 1, Value: id}})
		if err != nil {
			return err
		}
		if n, err := drain(rows); err != nil || n != 1 {
			return errors.Join(err, errNotOneRow)
		}
		return nil
	}, err
}

func drain(rows driver.Rows) (int, error) {
	defer rows.Close()
	cells := make([]driver.Value, len(rows.Columns()))
	for n := 0; ; n++ {
		if err := rows.Next(cells); errors.Is(err, io.EOF) {
			return n, nil
		} else if err != nil {
			return n, err
		}
	}
}
