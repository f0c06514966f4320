//go:build !linux

package offline

import (
	"errors"
	"syscall"
)

func namespace() (*syscall.SysProcAttr, error) { return nil, errors.ErrUnsupported }

func settle() error { return errors.ErrUnsupported }
