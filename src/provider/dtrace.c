/* The provider `dtrace`: BEGIN, END and ERROR. */
#include "attach/fixed.h"

static void provide(struct fixed_probes *probes)
{
	fixed_offer(probes, &provider_dtrace, "", "BEGIN", FIRING_DIRECT, 0);
	fixed_offer(probes, &provider_dtrace, "", "END", FIRING_DIRECT, 0);
	fixed_offer(probes, &provider_dtrace, "", "ERROR", FIRING_ERROR, 0);
}

static int enable(struct fixed_probes *probes, const struct fixed_probe *probe, struct error *error)
{
	if (probe->firing == FIRING_ERROR) {
		engine_set_error_site(probes->engine, probe->cookie);
		return 0;
	}
	return engine_program(probes->engine, probe->firing, error) < 0 ? -error->code : 0;
}

int provider_dtrace_fire(const struct fixed_probes *probes, bool is_end, struct error *error)
{
	vector_each (probe, &probes->items)
		if (probe->provider == &provider_dtrace && strcmp(probe->names->name, is_end ? "END" : "BEGIN") == 0)
			return engine_fire(probes->engine, probe->cookie, is_end, error);
	return 0;
}

const struct fixed_provider provider_dtrace = {
	.name = "dtrace",
	.owns_names = true,
	.provide = provide,
	.enable = enable,
};
