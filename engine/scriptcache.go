package engine

import (
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/kgdb/kgdb/engine/internal/budget"
)

const (
	cachedScripts     = 512
	longestCachedText = 4 << 10
	// scriptBytesPerByte is about what a text's tree and plan take.
	scriptBytesPerByte = 128
	// scriptParts makes the cache at most a sixteenth of the budget.
	scriptParts = 16
)

// scriptCache keeps the syntax trees of short texts, since parsing costs more than a
// lookup. Like storage's caches, it takes only memory that is free, and gives that
// back when a statement needs it.
type scriptCache struct {
	scripts *lru.Cache[string, cachedScript]
	claim   budget.Claim
	adding  sync.Mutex
}

type cachedScript struct {
	*script
	bytes int64
}

func newScriptCache(b *budget.Budget) (c *scriptCache, err error) {
	c = &scriptCache{claim: budget.Claim{Budget: b}}
	c.scripts, err = lru.NewWithEvict(cachedScripts, func(_ string, s cachedScript) { c.claim.Release(s.bytes) })
	return c, err
}

// get returns nil if the text is not cached.
func (c *scriptCache) get(text string) *script {
	cached, _ := c.scripts.Get(text)
	return cached.script
}

func (c *scriptCache) add(text string, s *script) {
	bytes := int64(scriptBytesPerByte * len(text))
	c.adding.Lock()
	defer c.adding.Unlock()
	if c.scripts.Contains(text) || !c.claim.Budget.Allows(scriptParts*bytes) {
		return
	}
	for c.scripts.Len() > 0 && !c.claim.Budget.Allows(scriptParts*(c.claim.Held()+bytes)) {
		c.scripts.RemoveOldest()
	}
	if c.claim.Try(bytes) {
		c.scripts.Add(text, cachedScript{s, bytes})
	}
}

func (c *scriptCache) shed() { c.scripts.Purge() }
