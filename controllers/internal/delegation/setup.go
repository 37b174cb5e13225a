package delegation

import "portolan.dev/portolan/controllers/internal/env"

// Setup adds the feature to the manager.
func Setup(env.Env) error { return nil }
