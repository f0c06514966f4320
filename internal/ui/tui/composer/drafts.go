package composer

// Drafts keeps unsent text and the last choices, by project and form. The zero value is ready to use.
type Drafts struct {
	texts map[string]string
	start *startFields
	// served has who took a text that others refused, so that sending it again skips them.
	served map[sending]bool
}

type sending struct{ project, to, text string }

// once calls send, unless the recipient has taken this very text already.
func (d *Drafts) once(to, text string, all *receipts, send func(receipt func(string, error))) {
	this := sending{all.host.Project.Project, to, text}
	if d.served[this] {
		all.add(to+" has it already.", nil)
		return
	}
	send(func(line string, err error) {
		if d.served == nil {
			d.served = map[sending]bool{}
		}
		d.served[this] = err == nil
		all.add(line, err)
	})
}

func (d *Drafts) keep(name, text string) {
	if d.texts == nil {
		d.texts = map[string]string{}
	}
	d.texts[name] = text
}
