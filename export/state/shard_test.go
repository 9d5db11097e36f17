package state

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"topiclens/export/datahub/datahubtest"
	"topiclens/kafka/auth"
	"topiclens/model/recipe"
)

// unsharded is the number of shards of a run that has none.
const unsharded = 0

func TestAShardIsParsed(t *testing.T) {
	for text, want := range map[string]string{"0/3": "0/3", "2 / 3": "2/3", "0/1": "0/1", "255/256": "255/256"} {
		if shard, err := ParseShard(text); err != nil || shard.String() != want {
			t.Errorf("%q gives %s and %v, want %s", text, shard, err, want)
		}
	}
}

func TestAWrongShardIsRefusedWithTheRightForm(t *testing.T) {
	for text, want := range map[string]string{
		"3/3":        "give 0/3 to 2/3",
		"-1/3":       "count from 0",
		"0/0":        "give 1 to 256",
		"0/257":      "give 1 to 256",
		"":           "write K/N",
		"3":          "write K/N",
		"/3":         "write K/N",
		"$(INDEX)/3": "write K/N",
		"1/2/3":      "write K/N",
	} {
		_, err := ParseShard(text)
		wantError(t, err, want)
	}
}

// The values are those of the shell command in docs/deploy.md.
func TestTheHashIsTheDocumentedOne(t *testing.T) {
	const job = "urn:li:dataJob:(urn:li:dataFlow:(flink,copy,PROD),copy)"
	for urn, owner := range map[string]Shard{
		urns("orders")[0]:    {Index: 2, Count: 3},
		urns("eu.orders")[0]: {Index: 3, Count: 256},
		job:                  {Index: 3, Count: 5},
	} {
		if !owner.Owns(urn) {
			t.Errorf("%s is not in %s", urn, owner)
		}
	}
}

// shardedPipeline runs the shards of one pipeline.
type shardedPipeline struct {
	t      *testing.T
	config *recipe.StatefulIngestion
	saves  int
}

func withEachProvider(t *testing.T, test func(*testing.T, *shardedPipeline)) {
	for _, provider := range []string{"datahub", "file"} {
		t.Run(provider, func(t *testing.T) {
			t.Parallel()
			config := defaultConfig()
			config.StateProvider = recipe.StateProvider{
				Type:       provider,
				Filename:   filepath.Join(t.TempDir(), "state.json"),
				DataHubAPI: &datahubtest.New(t).Sink().REST.Client,
			}
			test(t, &shardedPipeline{t: t, config: config})
		})
	}
}

// shardRun is the run of one shard, which has loaded its state and not yet saved it.
type shardRun struct {
	shard    Shard
	store    *Store
	previous []string
}

func (p *shardedPipeline) start(index, count int) shardRun {
	p.t.Helper()
	shard := Shard{Index: index, Count: count}
	store, err := Open(auth.Env{}, p.config, pipeline, shard, nil)
	if err != nil {
		p.t.Fatal(err)
	}
	previous, _, err := store.Load(p.t.Context())
	if err != nil {
		p.t.Fatal(err)
	}
	return shardRun{shard: shard, store: store, previous: previous}
}

// finish ends a run that found the listed datasets. It returns those that it removes, or why it holds them back.
func (p *shardedPipeline) finish(run shardRun, listed []string) (removed []string, heldBack error) {
	p.t.Helper()
	defer run.store.Close()
	removed, keep, heldBack := run.store.Stale(run.previous, listed, false)

	// Each machine's clock is behind the last one's, which must not matter.
	p.saves++
	savedAt := now.Add(-time.Duration(p.saves) * time.Second)
	if err := run.store.Save(p.t.Context(), keep, "run", savedAt); err != nil {
		p.t.Fatal(err)
	}
	return removed, heldBack
}

// round is one run of every shard, one after the other.
type round struct {
	shards int
	// finds lists the topics on the cluster.
	finds string
	// removes lists the topics that the shards together should remove.
	removes string
}

func (p *shardedPipeline) run(r round) {
	p.t.Helper()
	var got []string
	for index := range max(r.shards, 1) {
		removed, heldBack := p.finish(p.start(index, r.shards), urns(r.finds))
		if heldBack != nil {
			p.t.Error(heldBack)
		}
		got = append(got, removed...)
	}

	slices.Sort(got)
	if !slices.Equal(got, urns(r.removes)) {
		p.t.Errorf("%d shards removed %q, want %q", r.shards, got, r.removes)
	}
}

func (p *shardedPipeline) runIgnoringOldState(r round) {
	p.t.Helper()
	p.config.IgnoreOldState = true
	p.run(r)
	p.config.IgnoreOldState = false
}

// exportedSet is the set of datasets in DataHub. It is the simple model that the checkpoints must agree with.
type exportedSet map[string]bool

// update applies the run of a shard that finds the listed datasets, and returns those that it has to remove.
func (e exportedSet) update(shard Shard, listed []string) (gone []string) {
	for _, urn := range without(slices.Sorted(maps.Keys(e)), listed) {
		if shard.Owns(urn) {
			gone = append(gone, urn)
			delete(e, urn)
		}
	}
	for _, urn := range listed {
		if shard.Owns(urn) {
			e[urn] = true
		}
	}
	return gone
}

func TestWhicheverShardsRunEachRemovesExactlyWhatWasExportedAndIsGone(t *testing.T) {
	withEachProvider(t, func(t *testing.T, p *shardedPipeline) {
		p.config.FailSafeThreshold = 100
		random := rand.New(rand.NewPCG(1, 2))
		exported := exportedSet{}
		for i := range 40 {
			// Some of the shards run, and all of those load before any of them saves.
			count := []int{unsharded, 2, 3, 5}[random.IntN(4)]
			indexes := random.Perm(max(count, 1))
			var runs []shardRun
			for _, index := range indexes[random.IntN(len(indexes)):] {
				runs = append(runs, p.start(index, count))
			}

			// Each of them finds other topics.
			for _, run := range runs {
				var listed []string
				for _, topic := range random.Perm(30)[:15] {
					listed = append(listed, urns(fmt.Sprint("t", topic))...)
				}

				want := exported.update(run.shard, listed)
				got, heldBack := p.finish(run, listed)
				if heldBack != nil || !slices.Equal(got, want) {
					t.Fatalf("round %d: %s removed %q, want %q (%v)", i, run.shard, got, want, heldBack)
				}
			}
		}
	})
}

func TestShardsCarryOnFromDataHubAndItsOldListNeverTripsTheFailSafe(t *testing.T) {
	p := &shardedPipeline{t: t, config: configWithFile(t, fixture(t, "base85-bz2-json"))}
	p.run(round{shards: 3, finds: "orders a", removes: "größe"})
	p.run(round{shards: 3, finds: "a b", removes: "orders"})
	p.run(round{shards: 5, finds: "b c", removes: "a"})
	p.run(round{shards: unsharded, finds: "c d", removes: "b"})
	p.run(round{shards: 3, finds: "d e", removes: "c"})
	p.run(round{shards: unsharded, finds: "d e"})

	// DataHub's source runs again, and knows nothing of shards.
	writeFile(t, p.config.StateProvider.Filename, fixture(t, "utf-8"))
	p.run(round{shards: 2, finds: "orders", removes: "größe"})
}

func TestTheFailSafeLooksAtAllShards(t *testing.T) {
	withEachProvider(t, func(t *testing.T, p *shardedPipeline) {
		p.run(round{shards: 8, finds: "a b c d e f g h"})
		p.run(round{shards: 8, finds: "e f g h", removes: "a b c d"}) // some shards lose all that they had

		// What the first shards find on the wrong cluster must not make the loss look smaller to the last.
		wrongCluster := urns("i j k l m n o p q r s t u v w x y z")
		var failures int
		for index := range 8 {
			removed, heldBack := p.finish(p.start(index, 8), wrongCluster)
			if len(removed) > 0 {
				t.Errorf("shard %d removed %q", index, removed)
			}
			if heldBack != nil {
				wantError(t, heldBack, "4 of 4 datasets are missing")
				failures++
			}
		}
		if failures == 0 || failures > 4 {
			t.Errorf("%d shards failed, and only those that hold a removal back should", failures)
		}
	})
}

func TestIgnoringTheOldStateForgetsThatOfEveryCount(t *testing.T) {
	withEachProvider(t, func(_ *testing.T, p *shardedPipeline) {
		p.run(round{shards: unsharded, finds: "a b c d"})
		p.run(round{shards: 3, finds: "a b c d e f"})

		for count, topics := range map[int]string{2: "x", unsharded: "y"} {
			p.runIgnoringOldState(round{shards: count, finds: topics})
			p.run(round{shards: 3, finds: topics})
		}
	})
}

// shardedFixture returns a pipeline that ran unsharded on the topics a, b, c and d.
// Then it was split into two shards, of which only 0/2 has run, on c, d, e and f.
func shardedFixture(t *testing.T) *shardedPipeline {
	folder := t.TempDir()
	if err := os.CopyFS(folder, os.DirFS("../../testdata/state-shards-v1")); err != nil {
		t.Fatal(err)
	}
	config := defaultConfig()
	config.StateProvider = recipe.StateProvider{Type: "file", Filename: filepath.Join(folder, "state.json")}
	return &shardedPipeline{t: t, config: config}
}

func TestTheFirstVersionOfShardedStateIsRead(t *testing.T) {
	wantState(t, open(t, shardedFixture(t).config, pipeline, nil), urns("c d f"))
}

func TestADamagedShardOrShardIndexIsNamedAndCanBeIgnored(t *testing.T) {
	for _, name := range []string{"state.json", "state.shards.json", "state.shard-0-of-2.json"} {
		for _, count := range []int{unsharded, 2, 3} {
			p := shardedFixture(t)
			folder := filepath.Dir(p.config.StateProvider.Filename)
			writeFile(t, filepath.Join(folder, name), "[")

			_, _, err := open(t, p.config, pipeline, nil).Load(t.Context())
			wantError(t, err, name)

			p.runIgnoringOldState(round{shards: count, finds: "x y"})
			p.run(round{shards: count, finds: "x", removes: "y"})
		}
	}
}

func TestALaterVersionOfShardedStateIsRefused(t *testing.T) {
	later := strings.Replace(fixture(t, "utf-8"), `\"urns\"`, `\"topiclens\":{\"version\":2},\"urns\"`, 1)

	_, _, err := open(t, configWithFile(t, later), pipeline, nil).Load(t.Context())

	wantError(t, err, "format version is 2")
}
