package refresolver

import "github.com/spf13/pflag"

// FlagBinder is a Resolver with settings of its own. The flags are parsed before its first Resolve.
type FlagBinder interface {
	Resolver
	// BindFlags adds the resolver's flags. It is called once for each command that resolves.
	BindFlags(flags *pflag.FlagSet)
}

// BindFlags adds the flags of every resolver that has some.
func (r *Registry) BindFlags(flags *pflag.FlagSet) {
	for _, resolver := range r.resolvers {
		if binder, ok := resolver.(FlagBinder); ok {
			binder.BindFlags(flags)
		}
	}
}
