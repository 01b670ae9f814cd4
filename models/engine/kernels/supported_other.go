//go:build !amd64 && !arm64

package kernels

func supported() []version { return []version{plain} }
