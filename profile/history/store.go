// Package history is the local store. It holds what was observed of each cluster
// over time, and a user's decisions, notes and last cluster. It never holds a personal value.
//
// The store is a convenience. When it cannot be read or written, the error
// names the file, the file is left as it is, and callers warn and go on.
package history

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime/debug"
	"strconv"
	"syscall"
	"time"

	bolt "go.etcd.io/bbolt"
	berrors "go.etcd.io/bbolt/errors"

	"topiclens/model"
	"topiclens/model/diag"
)

// Version is the version of the store's format.
const Version = 1

const (
	// lockTimeout is how long a transaction waits for another process to release the file.
	lockTimeout = 5 * time.Second
	// growthStep is how many bytes the file grows by at a time.
	growthStep = 1 << 20
)

// Store is the bbolt file at Path. bbolt locks a file while it is open, so
// the store opens it for each transaction, and several processes can share it.
type Store struct {
	Path string
}

// Of returns the log of the cluster with that id.
func (s Store) Of(cluster string) Log { return Log{store: s, cluster: cluster} }

// LastCluster returns the name of the saved cluster that was opened last, or "".
func (s Store) LastCluster() (string, error) {
	var name string
	err := s.view(func(tx *bolt.Tx) error {
		name = string(findBucket(tx, metaBucket).Get([]byte(lastClusterKey)))
		return nil
	})
	return name, err
}

// SetLastCluster records that a saved cluster was opened.
func (s Store) SetLastCluster(name string) error {
	return s.update(func(tx *bolt.Tx) error {
		return findBucket(tx, metaBucket).Put([]byte(lastClusterKey), []byte(name))
	})
}

type storedDecision struct {
	Decision model.Decision `json:"verdict"`
	At       time.Time      `json:"at"`
}

// Decisions returns what the user decided about a cluster's findings.
func (s Store) Decisions(cluster string) (map[model.FindingID]model.Decision, error) {
	decisions := map[model.FindingID]model.Decision{}
	err := s.view(func(tx *bolt.Tx) error {
		bucket := findBucket(tx, decisionsBucket, cluster)
		if bucket == nil {
			return nil
		}
		return bucket.ForEach(func(key, value []byte) error {
			var id model.FindingID
			if err := json.Unmarshal(key, &id); err != nil {
				return err
			}
			var stored storedDecision
			if err := json.Unmarshal(value, &stored); err != nil {
				return err
			}
			decisions[id] = stored.Decision
			return nil
		})
	})
	return decisions, err
}

// SetDecision records a decision about a finding. [model.Undecided] deletes an earlier one.
func (s Store) SetDecision(cluster string, id model.FindingID, decision model.Decision, at time.Time) error {
	return s.update(func(tx *bolt.Tx) error {
		bucket, err := ensureBucket(tx, decisionsBucket, cluster)
		if err != nil {
			return err
		}
		key, err := json.Marshal(id)
		if err != nil {
			return err
		}

		if decision == model.Undecided {
			return bucket.Delete(key)
		}
		return putJSON(bucket, string(key), storedDecision{Decision: decision, At: at.UTC()})
	})
}

// view runs a transaction that reads. If nothing has been written yet, it does not call read, and creates no file.
func (s Store) view(read func(*bolt.Tx) error) error {
	if s.isMissingOrEmpty() {
		return nil
	}
	return s.withDB(bolt.Options{ReadOnly: true}, func(db *bolt.DB) error {
		return db.View(func(tx *bolt.Tx) error {
			meta := findBucket(tx, metaBucket)
			if meta == nil {
				return nil
			}
			if err := checkVersion(meta); err != nil {
				return err
			}
			return read(tx)
		})
	})
}

func (s Store) isMissingOrEmpty() bool {
	info, err := os.Stat(s.Path)
	if err != nil {
		return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
	}
	return info.Size() == 0
}

// update runs a transaction that writes, and creates the store first if there is none.
func (s Store) update(write func(*bolt.Tx) error) error { return s.updateLarge(0, write) }

// updateLarge is [Store.update] for a transaction after which the file may have about so many bytes. It maps
// them from the start, because bbolt copies all that a transaction has written whenever it must map more.
func (s Store) updateLarge(expectedBytes int, write func(*bolt.Tx) error) error {
	if _, err := os.Stat(s.Path); errors.Is(err, fs.ErrNotExist) {
		if err := s.create(); err != nil {
			return diag.Errorf(diag.Other, "cannot create the store %s: %w", s.Path, err).
				WithHint("check the folder, and that the disk has room")
		}
	}
	return s.withDB(bolt.Options{InitialMmapSize: expectedBytes}, func(db *bolt.DB) error {
		return db.Update(func(tx *bolt.Tx) error {
			if err := initialize(tx); err != nil {
				return err
			}
			return write(tx)
		})
	})
}

// create makes an empty store under a temporary name, and then gives it its own. bbolt writes
// a new file's first pages outside any transaction, and can never open a file that has only some of them.
func (s Store) create() error {
	_ = os.MkdirAll(filepath.Dir(s.Path), 0o700) // If this fails, bolt.Open reports why.

	temporary := fmt.Sprintf("%s.%08x.tmp", s.Path, rand.Uint32())
	defer os.Remove(temporary) //nolint:errcheck // It may never have been created.

	db, err := bolt.Open(temporary, 0o600, nil)
	if err != nil {
		return withoutFileName(err)
	}
	if err := db.Close(); err != nil {
		return withoutFileName(err)
	}

	// Unlike a rename, a link does not replace a store that another process has just created.
	// If the file system has no links, the first transaction creates the file.
	_ = os.Link(temporary, s.Path)
	return nil
}

// withoutFileName unwraps an error, so that the user does not see the name of a temporary file.
func withoutFileName(err error) error {
	if cause := errors.Unwrap(err); cause != nil {
		return cause
	}
	return err
}

// withDB opens the file, calls use and closes the file. Its errors name the file and a next step.
func (s Store) withDB(options bolt.Options, use func(*bolt.DB) error) error {
	err := s.openAndUse(options, use)
	switch {
	case err == nil:
		return nil
	case errors.Is(err, berrors.ErrTimeout):
		return diag.Errorf(diag.Other, "cannot use the store %s: another process holds it", s.Path).
			WithHint("try again")
	default:
		return diag.Errorf(diag.Other, "cannot use the store %s: %w", s.Path, err).
			WithHint("check the file, or move it away to start afresh")
	}
}

func (s Store) openAndUse(options bolt.Options, use func(*bolt.DB) error) (err error) {
	// bbolt panics on a damaged page. In a file that was cut short it reads past
	// the end of a memory mapping, and that fault must become a panic too.
	previous := debug.SetPanicOnFault(true)
	defer debug.SetPanicOnFault(previous)
	defer func() {
		if cause := recover(); cause != nil {
			err = errors.New("it is damaged")
		}
	}()

	options.Timeout = lockTimeout
	db, err := bolt.Open(s.Path, 0o600, &options)
	if err != nil {
		return err
	}
	defer func() {
		closeErr := db.Close()
		err = diag.First(err, closeErr)
	}()

	db.AllocSize = growthStep
	return use(db)
}

// initialize checks the version, and writes what every store must have.
func initialize(tx *bolt.Tx) error {
	meta, err := ensureBucket(tx, metaBucket)
	if err != nil {
		return err
	}
	if err := checkVersion(meta); err != nil {
		return err
	}
	// Earlier releases expect this bucket in any store that they open.
	if _, err := ensureBucket(tx, decisionsBucket); err != nil {
		return err
	}
	return meta.Put([]byte(versionKey), []byte(strconv.Itoa(Version)))
}

func checkVersion(meta *bolt.Bucket) error {
	version := meta.Get([]byte(versionKey))
	if version != nil && string(version) != strconv.Itoa(Version) {
		return fmt.Errorf("it has version %q, from a newer topiclens", version)
	}
	return nil
}
