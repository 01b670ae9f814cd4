//go:build !amd64

package kernels

func supported() []version { return []version{plain} }
