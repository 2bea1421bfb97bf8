# Needs micromamba, mamba or conda. Everything else is installed under $(TOOLS) on first use.
-include local.mk
TOOLS ?= $(CURDIR)/.tools
PRESET ?= release
JOBS ?= $(shell nproc)
PREFIX ?= /usr/local
CONDA ?= $(firstword $(foreach name,micromamba mamba conda,$(shell command -v $(name))) $(MAMBA_EXE))

export TOOLS
export PATH := $(TOOLS)/build/bin:$(PATH)
export PREJOIN_BUILD := $(CURDIR)/build/$(PRESET)
# The prebuilt libraries are not instrumented, and the AWS runtime's threads last until the process ends.
export TSAN_OPTIONS ?= ignore_noninstrumented_modules=1 report_thread_leaks=0 halt_on_error=1
# Their usual code is 1, which a test of bad input would take for the error that it expects.
export ASAN_OPTIONS ?= exitcode=66
export UBSAN_OPTIONS ?= exitcode=66

# Named after their input's content, so that a checkout's new timestamps install nothing again.
stamp = $(TOOLS)/$(1)/.installed-$(firstword $(shell cksum $(2)))
BUILD_ENV := $(call stamp,build,environment.yml)
TEST_ENV := $(call stamp,test,tests/environment.yml)
LINT_ENV := $(call stamp,lint,.ci/environment.yml)
TEMPLATE_ENV := $(call stamp,template,.ci/template-environment.yml)
BENCH_ENV := $(call stamp,bench,bench/environment.yml)
NODE_ENV_STAMP := $(call stamp,node,tests/package.json)

define install_environment
$(if $(CONDA),,$(error Install micromamba, mamba or conda first))
CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true $(CONDA) env $(if $(wildcard $(@D)/conda-meta),update,create) -q -p $(@D) -f $(1)
touch $@
endef

.PHONY: all demo test unit e2e lint format types flags fuzz mutate bench lambda package image install check-install clean configure

all: configure
	@cmake --build build/$(PRESET) -j $(JOBS)
	@ln -sf $(PRESET)/prejoin build/prejoin

demo: all
	@build/prejoin demo

test: unit e2e

# make unit ONLY='Decide.*'
unit: configure
	@cmake --build build/$(PRESET) -j $(JOBS) --target prejoin_tests
	scripts/sandboxed build/$(PRESET)/prejoin_tests --gtest_brief=1 $(if $(ONLY),--gtest_filter='$(ONLY)')

# Each process starts its own servers and browser.
IN_PARALLEL := --numprocesses $(JOBS) --maxprocesses 4 --dist worksteal

# make e2e ONLY='tests/e2e/test_apply.py -k rename'
e2e: all | $(TEST_ENV) $(NODE_ENV_STAMP)
	@$(if $(ONLY),,cmake --build build/$(PRESET) -j $(JOBS) --target prejoin_tests)
	scripts/sandboxed $(TOOLS)/test/bin/python -m pytest -q -rs $(or $(ONLY),$(IN_PARALLEL) tests/e2e)

lint: configure | $(LINT_ENV) $(TEMPLATE_ENV)
	scripts/lint $(ONLY)

format: | $(LINT_ENV)
	scripts/format

# After a change to what the browser sends or gets.
types: configure
	@cmake --build build/$(PRESET) -j $(JOBS) --target print_api
	build/$(PRESET)/print_api typescript >web/src/api/generated.ts

# After a change to a command's flags.
flags: all
	build/$(PRESET)/prejoin man --markdown >docs/flags.md

fuzz: | $(BUILD_ENV)
	scripts/fuzz $(ONLY)

mutate: configure
	scripts/mutate $(ONLY)

bench: all | $(TEST_ENV) $(BENCH_ENV) $(NODE_ENV_STAMP)
	scripts/sandboxed bench/run $(ONLY)

lambda: all
	scripts/package-lambda

package: all
	scripts/package

image: all
	scripts/package-image

install: all
	scripts/bundle $(DESTDIR)$(PREFIX)

check-install:
	scripts/check-install

clean:
	rm -rf build

configure: build/$(PRESET)/build.ninja

build/$(PRESET)/build.ninja: CMakePresets.json | $(BUILD_ENV)
	cmake --preset $(PRESET) --fresh --log-level=WARNING
	@touch $@

$(BUILD_ENV):
	$(call install_environment,environment.yml)

$(TEST_ENV):
	$(call install_environment,tests/environment.yml)

$(BENCH_ENV):
	$(call install_environment,bench/environment.yml)

$(LINT_ENV):
	$(call install_environment,.ci/environment.yml)

$(TEMPLATE_ENV):
	$(call install_environment,.ci/template-environment.yml)

$(NODE_ENV_STAMP): | $(BUILD_ENV)
	mkdir -p $(@D)
	cp tests/package.json $(@D)
	npm install --silent --prefix $(@D)
	touch $@
