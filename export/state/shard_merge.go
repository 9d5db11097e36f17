package state

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// Neither provider can lock or compare and swap, so each shard K/N has a checkpoint that it
// alone writes, with the datasets that it owns. A run reads those of every N that the pipeline
// has had, and its own then names the ones that it has taken its share from. An old checkpoint
// thus counts for just the datasets that no shard has taken over, and no clocks are compared.

const (
	// rosterSuffix names the checkpoint that says which others there are.
	rosterSuffix  = ".shards"
	shardsVersion = 1
)

// sharding is what a shard's checkpoint and the roster hold besides URNs. The unsharded
// checkpoint has none: DataHub would refuse it, so that run's Replaces is in the roster.
type sharding struct {
	Version int `json:"version"`
	// Counts, in the roster, has each N under which a shard has saved.
	Counts []int `json:"counts,omitempty"`
	// Replaces has the ids of the checkpoints that no longer speak for this shard's datasets.
	Replaces []string `json:"replaces,omitempty"`
}

func (s *sharding) check() error {
	if s.Version > shardsVersion {
		return fmt.Errorf("its shards' format version is %d, not %d", s.Version, shardsVersion)
	}
	if slices.ContainsFunc(s.Counts, func(count int) bool { return count < 2 || count > MaxShards }) {
		return errors.New("it lists an impossible number of shards")
	}
	return nil
}

// part is the checkpoint of one shard, or of the unsharded run.
type part struct {
	Shard
	payload
}

// shards lists the unsharded run, and every shard of these counts.
func shards(counts []int) []Shard {
	list := []Shard{{}}
	for _, count := range counts {
		for index := range count {
			list = append(list, Shard{index, count})
		}
	}
	return list
}

// readRoster gives an empty one if no shard has saved yet.
func (s *Store) readRoster(ctx context.Context) (sharding, error) {
	p, err := s.read(ctx, rosterSuffix)
	if p == nil {
		return sharding{Version: shardsVersion}, err
	}
	return p.Sharding, nil
}

// withOwn adds this run's count.
func (s *Store) withOwn(counts []int) []int {
	if s.shard.Whole() || slices.Contains(counts, s.shard.Count) {
		return counts
	}
	return append(slices.Clone(counts), s.shard.Count)
}

// readParts gives the checkpoints that exist, and notes which of them the next one replaces.
func (s *Store) readParts(ctx context.Context) (parts []part, err error) {
	if s.roster, err = s.readRoster(ctx); err != nil {
		return nil, err
	}
	s.replaces = nil
	for _, shard := range shards(s.withOwn(s.roster.Counts)) {
		p, err := s.read(ctx, shard.Suffix())
		if err != nil {
			return nil, err
		}
		if p != nil {
			parts = append(parts, part{shard, *p})
			if shard.Count != s.shard.Count {
				s.replaces = append(s.replaces, p.id)
			}
		}
	}
	return parts, nil
}

// merge gives the datasets of the whole pipeline.
func (s *Store) merge(parts []part) (urns []string) {
	heirs := map[string][]Shard{}
	for _, id := range s.roster.Replaces {
		heirs[id] = append(heirs[id], Shard{})
	}
	for _, p := range parts {
		for _, id := range p.Sharding.Replaces {
			heirs[id] = append(heirs[id], p.Shard)
		}
	}
	for _, p := range parts {
		for _, urn := range p.URNs {
			if !slices.ContainsFunc(heirs[p.id], func(heir Shard) bool { return heir.Owns(urn) }) {
				urns = append(urns, urn)
			}
		}
	}
	return sortedSet(urns)
}

// saveShard writes the roster first, so that no checkpoint is ever out of reach, and each time, since
// DataHub's clean-up purges a hidden job that stays unchanged. Shards of one count all write the same.
func (s *Store) saveShard(ctx context.Context, urns []string, by stamp) error {
	roster, err := s.readRoster(ctx) // it may have grown during the run
	if err != nil && !s.config.IgnoreOldState {
		return err
	}
	roster.Counts = s.withOwn(roster.Counts)
	if err := s.writeRoster(ctx, roster, by); err != nil {
		return err
	}
	own := sharding{Version: shardsVersion, Replaces: s.replaces}
	return s.write(ctx, s.shard.Suffix(), payload{URNs: urns, Sharding: own}, by)
}

// saveWhole disowns the shards' checkpoints last, once their datasets are safe in its own.
func (s *Store) saveWhole(ctx context.Context, urns []string, by stamp) error {
	err := s.write(ctx, "", payload{URNs: urns}, by)
	if err != nil || slices.Equal(s.roster.Replaces, s.replaces) {
		return err
	}
	roster := s.roster
	roster.Replaces = s.replaces
	return s.writeRoster(ctx, roster, by)
}

func (s *Store) writeRoster(ctx context.Context, roster sharding, by stamp) error {
	err := s.write(ctx, rosterSuffix, payload{Sharding: roster}, by)
	if err == nil {
		s.roster = roster
	}
	return err
}

// forgetOthers empties the checkpoints of the other counts unread, since they may be what is damaged.
func (s *Store) forgetOthers(ctx context.Context, by stamp) error {
	roster, err := s.readRoster(ctx)
	if err != nil {
		roster.Counts = s.withOwn(nil)
		if err := s.writeRoster(ctx, roster, by); err != nil {
			return err
		}
	}
	for _, shard := range shards(roster.Counts) {
		if shard.Count != s.shard.Count {
			if err := s.write(ctx, shard.Suffix(), payload{}, by); err != nil {
				return err
			}
		}
	}
	return nil
}
