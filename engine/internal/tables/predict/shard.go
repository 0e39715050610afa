package predict

import (
	"cmp"
	"hash/fnv"

	"github.com/kgdb/kgdb/engine/internal/options"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

const maxShards = 1_000_000

var (
	shardOption  = models.Option{Name: "shard", Kind: models.IntegerOption, Min: 1, Max: maxShards, Default: 1, Help: "which part of the sources to ask, from 1"}
	shardsOption = models.Option{Name: "shards", Kind: models.IntegerOption, Min: 1, Max: maxShards, Default: 1, Help: "the number of parts"}
)

// shard is one of count parts into which a hash of their texts divides the nodes,
// so that all copies of a graph agree, whatever their ids. number counts from 1.
type shard struct{ number, count int }

func shardOf(env *stmt.Env, using query.Using) (shard, error) {
	settings, err := options.Pick(env, using.With, shardOption, shardsOption)
	if err != nil {
		return shard{}, err
	}
	s := shard{settings.Int(shardOption), settings.Int(shardsOption)}
	given := cmp.Or(options.Find(using.With, shardOption.Name), options.Find(using.With, shardsOption.Name))
	switch {
	case settings.Has(shardOption) != settings.Has(shardsOption):
		return s, value.Errorf(value.ErrInvalid, given.Pos, "shard and shards go together").WithHint("write WITH (shard = 2, shards = 16)")
	case s.number > s.count:
		return s, value.Errorf(value.ErrInvalid, given.Pos, "there is no shard %d of %d", s.number, s.count).WithHint("shards count from 1")
	}
	return s, nil
}

// members returns a test for the shard's nodes, or nil if it has them all.
func (s shard) members(env *stmt.Env, tx *storage.Tx) (func(models.Node) bool, error) {
	if s.count == 1 {
		return nil, nil
	}
	if err := env.Reserve(int64(tx.NodeBound())); err != nil {
		return nil, err
	}
	isMember := make([]bool, tx.NodeBound())
	hash := fnv.New64a()
	for n := range tx.Nodes() {
		if err := env.Ctx.Err(); err != nil {
			return nil, err
		}
		hash.Reset()
		hash.Write([]byte(tx.Text(n.ID)))
		isMember[n.ID] = models.Mix(hash.Sum64())%uint64(s.count) == uint64(s.number-1)
	}
	return func(n models.Node) bool { return isMember[n] }, nil
}
