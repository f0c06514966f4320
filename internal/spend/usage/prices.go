package usage

import (
	_ "embed"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"

	"muster/internal/store/record"
)

// Price is US dollars for a million tokens. A cache price that is left out is that of input.
type Price struct {
	Input      *float64 `toml:"input"`
	Output     *float64 `toml:"output"`
	CacheRead  *float64 `toml:"cache_read"`
	CacheWrite *float64 `toml:"cache_write"`
}

// Prices are keyed by the model's name as its CLI records it.
type Prices map[string]Price

//go:embed prices.toml
var listPrices []byte

var builtin = sync.OnceValue(func() (prices Prices) {
	if err := toml.Unmarshal(listPrices, &prices); err != nil {
		panic(err)
	}
	return prices
})

var dateSuffix = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[-@]\d{4}-?\d\d-?\d\d$`) })

// Check returns an error that starts with the bad key.
func (p Prices) Check() error {
	for _, model := range slices.Sorted(maps.Keys(p)) {
		price := p[model]
		if price.Input == nil || price.Output == nil {
			return fmt.Errorf("%s: a price needs both input and output", model)
		}
		for _, usd := range []*float64{price.Input, price.Output, price.CacheRead, price.CacheWrite} {
			if usd != nil && (!(*usd >= 0) || math.IsInf(*usd, 0)) {
				return fmt.Errorf("%s: %v is not a number of dollars", model, *usd)
			}
		}
	}
	return nil
}

// find looks among the user's prices and then the built-in ones. A name may
// lose its provider or its date, and nothing else: a near name can cost ten times as much.
func (p Prices) find(model string) (Price, bool) {
	bare := model[strings.LastIndexByte(model, '/')+1:]
	for _, table := range []Prices{p, builtin()} {
		for _, name := range []string{model, bare, dateSuffix().ReplaceAllString(bare, "")} {
			if price, known := table[name]; known {
				return price, true
			}
		}
	}
	return Price{}, false
}

// price fills in the cost of a response, unless its CLI gave one.
func (p Prices) price(r response) record.Charge {
	u := &r.Usage
	if u.USD > 0 {
		return r.Charge
	}
	price, known := p.find(r.Model)
	if !known {
		u.Unpriced = u.Tokens()
		return r.Charge
	}
	cost := func(tokens int64, usd *float64) float64 {
		if usd == nil {
			usd = price.Input
		}
		return float64(tokens) * *usd / 1e6
	}
	// Anthropic charges twice the price of input for what it keeps for an hour.
	u.USD = cost(u.Input+2*r.keptAnHour, price.Input) + cost(u.Output, price.Output) +
		cost(u.CacheRead, price.CacheRead) + cost(u.CacheWrite-r.keptAnHour, price.CacheWrite)
	return r.Charge
}
