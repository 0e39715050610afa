//go:build !linux

package budget

import "errors"

func addressSpace() (uint64, error) { return 0, errors.ErrUnsupported }
