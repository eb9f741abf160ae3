package ledger

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/ncruces/go-sqlite3"

	"surety/internal/event"
)

// The index says where in the chains to find what. It holds no fact of its own.
const schema = `
CREATE TABLE IF NOT EXISTS chains (name TEXT PRIMARY KEY, state TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS types (type TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS places (
	key INTEGER, lamport INTEGER, writer TEXT, tie INTEGER, fork TEXT NOT NULL, offset INTEGER NOT NULL, length INTEGER NOT NULL,
	PRIMARY KEY (key, lamport, writer, tie)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS subjects (
	key TEXT PRIMARY KEY, open INTEGER NOT NULL, lamport INTEGER NOT NULL, writer TEXT NOT NULL, tie INTEGER NOT NULL) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS open_subjects ON subjects (key) WHERE open;`

// A db is a connection to the index. Its errors are all of the type indexError.
type db struct {
	conn       *sqlite3.Conn
	statements map[string]*sqlite3.Stmt
}

// An indexError is trouble with the index, which can be done without.
type indexError struct{ error }

func (e indexError) Unwrap() error { return e.error }

func wrap(err error) error {
	if err == nil {
		return nil
	}
	return indexError{fmt.Errorf("the ledger's index: %w", err)}
}

func isCorrupt(err error) bool {
	return errors.Is(err, sqlite3.CORRUPT) || errors.Is(err, sqlite3.NOTADB)
}

// indexDir differs between releases that file events under different keys.
func indexDir(dir string) string {
	return filepath.Join(dir, "index", fmt.Sprint(event.KeysVersion))
}

// openDB opens the index of the ledger in dir or, if dir is "", one in memory.
func openDB(dir string) (*db, error) {
	path := ":memory:"
	if dir != "" {
		if err := os.MkdirAll(indexDir(dir), 0o755); err != nil {
			return nil, wrap(err)
		}
		path = filepath.Join(indexDir(dir), "events.db")
	}
	conn, err := sqlite3.OpenFlags(path, sqlite3.OPEN_READWRITE|sqlite3.OPEN_CREATE)
	if err != nil {
		return nil, wrap(err)
	}
	d := &db{conn, map[string]*sqlite3.Stmt{}}
	// Folding the log into the database at every close would cost each command a sync.
	_, err = conn.Config(sqlite3.DBCONFIG_NO_CKPT_ON_CLOSE, true)
	err = errors.Join(err, conn.BusyTimeout(lockWait))
	// SQLite does not wait for its turn to switch a new file to WAL.
	for start := time.Now(); err == nil; time.Sleep(time.Millisecond) {
		err = conn.Exec("PRAGMA journal_mode=wal; PRAGMA synchronous=normal; PRAGMA wal_autocheckpoint=100; PRAGMA journal_size_limit=0;" + schema)
		if err == nil {
			return d, nil
		} else if errors.Is(err, sqlite3.BUSY) && time.Since(start) < lockWait {
			err = nil
		}
	}
	d.close()
	return nil, wrap(err)
}

func (d *db) close() {
	for _, s := range d.statements {
		_ = s.Close() // It repeats the statement's last error, which has been seen.
	}
	_ = d.conn.Close() // Nothing is lost with an index.
}

// A param is the value of one placeholder.
type param func(s *sqlite3.Stmt, n int) error

func text[S ~string](v S) param {
	return func(s *sqlite3.Stmt, n int) error { return s.BindText(n, string(v)) }
}

func number(v int64) param { return func(s *sqlite3.Stmt, n int) error { return s.BindInt64(n, v) } }

func flag(v bool) param { return func(s *sqlite3.Stmt, n int) error { return s.BindBool(n, v) } }

// query calls row, if it is set, for each row that the statement gives.
func (d *db) query(sql string, row func(*sqlite3.Stmt), params ...param) (err error) {
	s := d.statements[sql]
	if s == nil {
		if s, _, err = d.conn.Prepare(sql); err != nil {
			return wrap(err)
		}
		d.statements[sql] = s
	}
	for i, bind := range params {
		if err := bind(s, i+1); err != nil {
			return wrap(err)
		}
	}
	for s.Step() {
		if row != nil {
			row(s)
		}
	}
	return wrap(errors.Join(s.Err(), s.Reset()))
}

func (d *db) exec(sql string, params ...param) error { return d.query(sql, nil, params...) }

// write keeps what do wrote even if it fails, unless the index itself did:
// the events before a damaged line are still good.
func (d *db) write(do func() error) error {
	if err := d.exec("BEGIN IMMEDIATE"); err != nil {
		return err
	}
	err := do()
	if _, broken := errors.AsType[indexError](err); broken {
		return errors.Join(err, d.exec("ROLLBACK"))
	}
	return errors.Join(err, d.exec("COMMIT"))
}
