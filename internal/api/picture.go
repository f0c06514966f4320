package api

import "muster/panes/screen"

// PaneWatch returns a pane's visible screen once it differs from the one that the caller has.
var PaneWatch = Op[PictureRequest, Picture]{Name: "pane.watch", Repeatable: true, Access: Anyone}

// PictureRequest names a pane, and the picture of it that the caller has, if any.
type PictureRequest struct {
	Pane     string `json:"pane_id"`
	Revision string `json:"revision"`
}

// Picture is a screen for a viewer that is not a terminal. Trailing blanks are left out.
type Picture struct {
	Revision string   `json:"revision"`
	Cols     int      `json:"cols"`
	Lines    [][]Span `json:"lines"`
}

// Span is text in one style.
type Span struct {
	Text  string       `json:"text"`
	Fg    screen.Color `json:"fg,omitempty"`
	Bg    screen.Color `json:"bg,omitempty"`
	Attrs screen.Attrs `json:"attrs,omitempty"`
}
