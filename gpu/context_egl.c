//go:build cgo && egl && linux && !glfw

// libEGL is loaded at run time, so that the binary also starts where there is none.

#include <dlfcn.h>
#include <string.h>

#include "context_egl.h"

static PFNEGLGETPROCADDRESSPROC getProcAddress;

// go-gl calls this too. Being defined here, it lets the linker drop libEGL.
__eglMustCastToProperFunctionPointerType eglGetProcAddress(const char *name) { return getProcAddress(name); }

#define EGL(type, name) ((type)getProcAddress(#name))

const char *parallaxLoadEGL(void) {
	void *library = dlopen("libEGL.so.1", RTLD_NOW | RTLD_LOCAL);
	if (library != NULL) {
		getProcAddress = (PFNEGLGETPROCADDRESSPROC)dlsym(library, "eglGetProcAddress");
	}
	return getProcAddress == NULL ? dlerror() : NULL;
}

EGLint parallaxListDevices(EGLDeviceEXT *devices, EGLint capacity) {
	PFNEGLQUERYDEVICESEXTPROC query = EGL(PFNEGLQUERYDEVICESEXTPROC, eglQueryDevicesEXT);
	EGLint count;
	return query != NULL && query(capacity, devices, &count) ? count : 0;
}

int parallaxIsSoftware(EGLDeviceEXT device) {
	const char *extensions = EGL(PFNEGLQUERYDEVICESTRINGEXTPROC, eglQueryDeviceStringEXT)(device, EGL_EXTENSIONS);
	return extensions != NULL && strstr(extensions, "EGL_MESA_device_software") != NULL;
}

static EGLContext createContext(EGLDisplay display, EGLConfig config, EGLint onReset) {
	const EGLint attributes[] = {
		EGL_CONTEXT_MAJOR_VERSION, 4,
		EGL_CONTEXT_MINOR_VERSION, 3,
		EGL_CONTEXT_OPENGL_PROFILE_MASK, EGL_CONTEXT_OPENGL_CORE_PROFILE_BIT,
		EGL_CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY, onReset,
		EGL_NONE,
	};
	return EGL(PFNEGLCREATECONTEXTPROC, eglCreateContext)(display, config, EGL_NO_CONTEXT, attributes);
}

const char *parallaxOpenContext(EGLDeviceEXT device, ParallaxContext *c) {
	c->display = EGL(PFNEGLGETPLATFORMDISPLAYEXTPROC, eglGetPlatformDisplayEXT)(EGL_PLATFORM_DEVICE_EXT, device, NULL);
	if (c->display == EGL_NO_DISPLAY || !EGL(PFNEGLINITIALIZEPROC, eglInitialize)(c->display, NULL, NULL)) {
		return "its driver does not start";
	}
	if (!EGL(PFNEGLBINDAPIPROC, eglBindAPI)(EGL_OPENGL_API)) {
		return "its driver has no desktop OpenGL";
	}
	EGLConfig config = EGL_NO_CONFIG_KHR;
	const char *extensions = EGL(PFNEGLQUERYSTRINGPROC, eglQueryString)(c->display, EGL_EXTENSIONS);
	if (extensions == NULL || strstr(extensions, "EGL_KHR_no_config_context") == NULL) {
		const EGLint wanted[] = {EGL_SURFACE_TYPE, EGL_PBUFFER_BIT, EGL_RENDERABLE_TYPE, EGL_OPENGL_BIT, EGL_NONE};
		EGLint count;
		if (!EGL(PFNEGLCHOOSECONFIGPROC, eglChooseConfig)(c->display, wanted, &config, 1, &count) || count == 0) {
			return "it has neither EGL_KHR_no_config_context nor a configuration for OpenGL without a window";
		}
	}
	c->context = createContext(c->display, config, EGL_LOSE_CONTEXT_ON_RESET);
	if (c->context == EGL_NO_CONTEXT) {
		c->context = createContext(c->display, config, EGL_NO_RESET_NOTIFICATION);
	}
	if (c->context == EGL_NO_CONTEXT) {
		return "it has no OpenGL 4.3 core context";
	}
	if (!EGL(PFNEGLMAKECURRENTPROC, eglMakeCurrent)(c->display, EGL_NO_SURFACE, EGL_NO_SURFACE, c->context)) {
		return "it cannot work without a surface";
	}
	return NULL;
}

EGLint parallaxError(void) { return EGL(PFNEGLGETERRORPROC, eglGetError)(); }

// The display stays initialised: other contexts may share it, and EGL does not count them.
void parallaxCloseContext(ParallaxContext *c) {
	if (c->context != EGL_NO_CONTEXT) {
		EGL(PFNEGLMAKECURRENTPROC, eglMakeCurrent)(c->display, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
		EGL(PFNEGLDESTROYCONTEXTPROC, eglDestroyContext)(c->display, c->context);
	}
	EGL(PFNEGLRELEASETHREADPROC, eglReleaseThread)();
}
