package question

import (
	"regexp"
	"sync"
)

type topic struct {
	name    string
	pattern *regexp.Regexp
}

// grave errs towards a person: a needless hold costs hours, and a wrong guess here more.
var grave = sync.OnceValue(func() []topic {
	about := func(name, pattern string) topic { return topic{name, regexp.MustCompile(`\b(?:` + pattern + `)\b`)} }
	const destroy = `(?:delet|drop|dropp|eras|wip|purg|truncat|destroy|overwrit|remov)(?:e|ed|es|s|ing)?`
	return []topic{
		about("it may be irreversible", `irreversibl[ey]|permanently|(?:cannot|can t) be undone|force push\w*|rewrit\w+ (?:\w+ )?history|production|`+
			destroy+` (?:\w+ ){0,4}(?:data|databases?|tables?|columns?|records|accounts|backups?|buckets?|branch(?:es)?)`),
		about("it is about money", `money|pay|paid|payments?|billing|pricing|refunds?|purchase|credit cards?|charge (?:\w+ )?(?:customers?|users?)`),
		about("it is about security", `security|secrets?|credentials?|passwords?|(?:api|private|signing) keys?|(?:access|auth) tokens?|`+
			`encrypt\w*|auth|authenticat\w+|authori[sz]\w+|vulnerab\w+|tls`),
		about("it is about a public interface", `public (?:\w+ )?(?:api|apis|interfaces?|endpoints?)|breaking changes?|backwards? (?:in)?compatib\w+|wire format`),
	}
})

// Stakes says why a question is for a person alone, going by its words, or "".
func Stakes(text string) string {
	for _, t := range grave() {
		if t.pattern.MatchString(words(text)) {
			return t.name
		}
	}
	return ""
}
