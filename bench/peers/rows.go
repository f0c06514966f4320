package main

import (
	"fmt"
	"math"

	"muster/bench/rig"
)

// readings are samples by the subject's name.
type readings map[string]rig.Samples

func (r readings) add(s *session, value float64) { r[s.name] = append(r[s.name], value) }

// row is one figure for each subject. Less is better.
type row struct {
	title      string
	readings   readings
	percentile int
	target     target
}

func median(title string, r readings, t target) row { return row{title, r, 50, t} }

func (r row) figure(subject string) float64 { return r.readings[subject].Percentile(r.percentile) }

// target is a multiple of the best of some peers' figures or, with no peers, a
// figure itself. The zero target is none.
type target struct {
	times float64
	peers []string
}

func of(times float64, peers ...string) target { return target{times, peers} }

// limit is the most that muster's figure may be, and why. It is NaN if there is none.
func (r row) limit() (most float64, why string) {
	if most = math.NaN(); r.target.peers == nil && r.target.times > 0 {
		return r.target.times, "fixed"
	}
	for _, peer := range r.target.peers {
		if allowed := r.target.times * r.figure(peer); allowed < most || math.IsNaN(most) && !math.IsNaN(allowed) {
			most, why = allowed, fmt.Sprintf("%g × %s", r.target.times, peer)
		}
	}
	return most, why
}

func table(subjects []subject, rows []row) [][]string {
	heading := []string{"Measure"}
	for _, s := range subjects {
		heading = append(heading, s.name)
	}
	cells := [][]string{append(heading, "Target", "muster ÷ target")}
	for _, r := range rows {
		line := []string{r.title}
		for _, s := range subjects {
			line = append(line, rig.Figure(r.figure(s.name)))
		}
		cells = append(cells, append(line, r.verdict()...))
	}
	return cells
}

func (r row) verdict() []string {
	most, why := r.limit()
	if math.IsNaN(most) {
		return []string{"", ""}
	}
	ratio, word := r.figure(muster)/most, "missed"
	if ratio <= 1 {
		word = "met"
	}
	return []string{fmt.Sprintf("%s (%s)", rig.Figure(most), why), fmt.Sprintf("%.2f %s", ratio, word)}
}
