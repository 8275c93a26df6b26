GO ?= go
PYTHON ?= python3
PREFIX ?= $(if $(filter 0,$(shell id -u)),/usr/local,$(HOME)/.local)
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
GOLANGCI_LINT ?= $(GO) run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
BENCH ?= .
COUNT ?= 6
STEPS ?= decode,encode
EFFORT ?= default

# OpenGL is used if its development files are here. TAGS=glfw or TAGS= chooses otherwise.
ifeq ($(origin TAGS),undefined)
TAGS := $(shell [ "$$($(GO) env GOOS CGO_ENABLED | xargs)" = "linux 1" ] && pkg-config --exists egl 2>/dev/null && echo egl)
GL_HINT := $(if $(TAGS),,$(filter linux,$(shell $(GO) env GOOS)))
endif

BUILD = $(GO) build -trimpath -ldflags '-s -w -X main.version=$(VERSION)'
WHEEL = GO='$(GO)' PARALLAX_VERSION='$(VERSION)' $(PYTHON) python/wheel_backend.py

.PHONY: build gpu-kit wheel test test-python test-slurm demo bench instructions generate train codes lint install uninstall dist clean

build:
	$(BUILD) -tags '$(TAGS)' -o bin/ ./cmd/parallax
ifneq ($(GL_HINT),)
	@echo 'Built for the CPU alone. For GPUs, run this and build again:'
	@echo '    sudo apt-get install gcc pkg-config libegl-dev'
endif

wheel: build
	rm -f dist/*.whl
	@$(WHEEL) bin/parallax$(shell $(GO) env GOEXE) dist

test:
	$(GO) test -tags '$(TAGS)' ./...

# Needs NumPy, Pillow, pytest, mypy and ruff.
test-python: build
	rm -rf bin/wheel
	PYTHON='$(PYTHON)' python/check "$$($(WHEEL) bin/parallax bin/wheel)"

# As root, on Debian.
test-slurm: build
	deploy/slurm/test-cluster

# Packs a generated batch on the best device, decodes it, and compares it with the originals.
demo: build
	rm -rf bin/demo
	$(GO) run ./internal/tools/scenes -o bin/demo
	bin/parallax pack bin/demo/right --ref bin/demo/left -o bin/demo/packed
	bin/parallax decode bin/demo/packed --ref bin/demo/left -o bin/demo/decoded
	bin/parallax verify bin/demo/packed --ref bin/demo/left --originals bin/demo/right

# Standard output is for benchstat: make -s bench >old.txt
bench:
	@$(GO) test -tags '$(TAGS)' -p 1 -run '^$$' -bench '$(BENCH)' -count $(COUNT) -timeout 0 ./...

# Compares NEON with AVX2, under qemu-user.
instructions:
	@$(GO) run ./internal/tools/instructions -steps '$(STEPS)'

generate:
	$(GO) generate ./...

TRAIN = $(GO) run ./internal/tools/train -pairs '$(PAIRS)' -hold-out '$(HOLD_OUT)' -effort $(EFFORT) -o $(EFFORT).bin

# PAIRS has a folder for each scene, with left.png and right.png. HOLD_OUT names scenes, with commas, to measure only.
train:
	$(TRAIN)
	for variant in 1 $(if $(filter fast,$(EFFORT)),,2 3 4 5 6 7); do $(TRAIN) -from $(EFFORT).bin -variant $$variant -sources 01 || exit; done
	$(if $(filter best,$(EFFORT)),$(TRAIN) -from $(EFFORT).bin -variant 8 -sources 1)

codes:
	$(GO) run ./internal/tools/codes -o designs.go.new

lint:
	$(GOLANGCI_LINT) run --build-tags '$(TAGS)' ./...
	cd cpu/_gen && $(GOLANGCI_LINT) run ./...

install: build
	install -d '$(DESTDIR)$(PREFIX)/bin'
	install -m 755 bin/parallax '$(DESTDIR)$(PREFIX)/bin/parallax'

uninstall:
	rm -f '$(DESTDIR)$(PREFIX)/bin/parallax'

# One folder that tests and measures a GPU on a host with nothing but its driver.
KIT ?= dist/gpu-kit
gpu-kit:
	mkdir -p '$(KIT)/lib'
	CGO_ENABLED=1 $(BUILD) -tags egl -o '$(KIT)/' ./cmd/parallax
	cp -R LICENSE deploy/gpu-kit/. '$(KIT)/'
	cp -L $(addprefix $(shell pkg-config --variable=libdir egl)/,libEGL.so.1 libGLdispatch.so.0) '$(KIT)/lib/'
	cp -L /usr/share/doc/libglvnd0/copyright '$(KIT)/lib/'

# An archive is named SYSTEM-ARCH, and -egl or -glfw if it has OpenGL. Its binary also goes into a wheel.
MINGW ?= x86_64-w64-mingw32-gcc
ARCHIVES ?= $(foreach system,linux darwin windows,$(system)-amd64 $(system)-arm64) \
	$(if $(filter egl,$(TAGS)),linux-$(shell $(GO) env GOARCH)-egl) \
	$(if $(shell command -v $(MINGW)),windows-amd64-glfw)

dist: clean-dist
	$(MAKE) $(addprefix archive-,$(ARCHIVES))
	cd dist && sha256sum parallax-* >SHA256SUMS

archive-%: part = $(word $1,$(subst -, ,$*))
archive-%: name = parallax-$(VERSION)-$*
archive-%:
	GOOS=$(call part,1) GOARCH=$(call part,2) CGO_ENABLED=$(if $(call part,3),1,0) $(if $(filter windows-%-glfw,$*),CC=$(MINGW)) \
		$(BUILD) -tags '$(call part,3)' -o dist/$(name)/ ./cmd/parallax
	$(WHEEL) dist/$(name)/parallax* dist
	cp -R LICENSE $(wildcard *.md) docs deploy dist/$(name)/
	cd dist && $(if $(filter windows-%,$*),zip -qr $(name).zip,tar -czf $(name).tar.gz) $(name) && rm -r $(name)

.PHONY: clean-dist
clean-dist:
	rm -rf dist

clean: clean-dist
	rm -rf bin
