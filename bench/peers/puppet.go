package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/term"

	"muster/bench/rig"
)

// puppetVerb makes this program the one that runs in a pane, and takes orders over a socket.
const puppetVerb = "puppet"

// writeSize is that of a program with buffered output.
const writeSize = 32 << 10

// order is carried out in the order of its fields. The empty one only asks for the answer.
type order struct {
	// Stop ends a flood.
	Stop bool
	// Write is a file to print once, and Flood one to print over and over.
	Write, Flood string
	// Sync waits for the terminal to report the cursor, by when it has parsed all that came before.
	Sync bool
	Mark rune
	// Echo answers each key from now on with its mark.
	Echo bool
}

type answer struct{ Cols, Rows int }

// markOf is a character that no workload and no multiplexer's chrome holds.
func markOf(key byte) rune { return 'а' + rune(key-'a') }

// bePuppet runs until its orders end.
func bePuppet(socket string) error {
	if _, err := term.MakeRaw(0); err != nil {
		return err
	}
	conn, err := net.Dial("unix", socket)
	if err != nil {
		return err
	}
	var p performer
	for orders := json.NewDecoder(conn); ; {
		var o order
		if err := orders.Decode(&o); err != nil {
			return err
		}
		if err := p.obey(o); err != nil {
			return err
		}
		cols, rows, err := term.GetSize(0)
		if err = errors.Join(err, json.NewEncoder(conn).Encode(answer{cols, rows})); err != nil {
			return err
		}
	}
}

type performer struct {
	stopped  atomic.Bool
	flooding sync.WaitGroup
}

func (p *performer) obey(o order) (err error) {
	if o.Stop {
		p.stopped.Store(true)
		p.flooding.Wait()
		p.stopped.Store(false)
	}
	if o.Write != "" {
		err = p.print(o.Write)
	}
	if o.Flood != "" {
		p.flooding.Go(func() {
			for !p.stopped.Load() {
				if p.print(o.Flood) != nil {
					os.Exit(1) // so that the next order fails
				}
			}
		})
	}
	if o.Sync {
		_, unsent := os.Stdout.WriteString("\x1b[6n")
		_, unread := bufio.NewReader(os.Stdin).ReadString('R')
		err = errors.Join(err, unsent, unread)
	}
	if o.Mark != 0 {
		err = errors.Join(err, showMark(o.Mark))
	}
	if o.Echo {
		go echoKeys()
	}
	return err
}

func (p *performer) print(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	for chunk := make([]byte, writeSize); !p.stopped.Load(); {
		n, err := file.Read(chunk)
		if errors.Is(err, io.EOF) {
			break
		}
		if _, unsent := os.Stdout.Write(chunk[:n]); err != nil || unsent != nil {
			return errors.Join(err, unsent)
		}
	}
	return nil
}

func showMark(mark rune) error {
	_, err := os.Stdout.WriteString("\r" + string(mark))
	return err
}

func echoKeys() {
	for key := make([]byte, 1); ; {
		if _, err := os.Stdin.Read(key); err != nil || showMark(markOf(key[0])) != nil {
			return
		}
	}
}

// puppet is the far end of one.
type puppet struct {
	conn    net.Conn
	answers *json.Decoder
}

func (p puppet) ask(o order) (a answer, _ error) {
	if err := errors.Join(p.conn.SetDeadline(time.Now().Add(*rig.Patience)), json.NewEncoder(p.conn).Encode(o)); err != nil {
		return a, err
	}
	err := p.answers.Decode(&a)
	return a, err
}

// tell gives an order to all the puppets at once.
func tell(o order, puppets ...puppet) error {
	var told errgroup.Group
	for _, p := range puppets {
		told.Go(func() error {
			_, err := p.ask(o)
			return err
		})
	}
	return told.Wait()
}
