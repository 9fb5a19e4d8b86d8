RECIPE ?= recipe.yaml
ARGS ?=

# local.mk says where Mavuno is installed on this machine. Without it, PATH is searched.
-include local.mk
MAVUNO ?= mavuno

COMMANDS := collect curate label train evaluate release review annotate publish

.NOTPARALLEL:
.PHONY: help clean $(COMMANDS)

help:
	@echo "Targets: $(COMMANDS) clean"
	@echo "ARGS passes options, as in: make release ARGS=--replace"

$(COMMANDS):
	@$(MAVUNO) $@ "$(RECIPE)" $(if $(filter review,$@),--serve) $(ARGS)

clean:
	rm -rf work
