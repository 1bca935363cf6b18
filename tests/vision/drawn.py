"""Generated people whose irises follow a target, and the two data sets' folder layouts filled with them."""

import json

import cv2
import numpy as np

SCREEN_PT, SCREEN_CM = (390, 844), (6.5, 14.0)


def draw_face(person, target_cm, shift_px=(0, 0)):
    """A 256 × 256 RGB portrait, as an unmirrored front camera sees someone who looks at `target_cm`."""
    rng = np.random.default_rng(person)
    skin = np.array([225, 175, 145]) * rng.uniform(0.7, 1.05)
    hair, iris = rng.uniform(15, 70, 3), rng.uniform(25, 80, 3)
    scale, spacing = rng.uniform(0.92, 1.05), rng.uniform(30, 33)
    picture = np.full((256, 256, 3), rng.uniform(90, 220, 3), np.uint8)

    def oval(canvas, x, y, width, height, colour):
        centre = np.add((128, 128), shift_px) + scale * np.array([x, y])
        fixed = [
            tuple(np.rint(16 * pair).astype(int).tolist())
            for pair in (centre, scale * np.array([width, height]))
        ]
        cv2.ellipse(canvas, *fixed, 0, 0, 360, np.asarray(colour, float).tolist(), -1, cv2.LINE_AA, 4)

    oval(picture, 0, 110, 40, 60, skin * 0.8)
    oval(picture, 0, -25, 82, 88, hair)
    oval(picture, 0, 5, 72, 95, skin)
    oval(picture, 0, 30, 16, 8, skin * 0.75)
    oval(picture, 0, 12, 8, 22, np.minimum(skin * 1.08, 255))
    for side in (-1, 1):
        oval(picture, side * spacing, -17, 23, 15, skin * 0.85)
    picture = cv2.GaussianBlur(picture, (0, 0), 2)
    oval(picture, 0, 60, 26, 9, skin * (0.85, 0.55, 0.6))
    oval(picture, 0, 59, 25, 1.2, skin * 0.35)
    look = (np.divide(target_cm, SCREEN_CM) - 0.5) * (-12, 8)
    eyes, opening = np.full_like(picture, 240), np.zeros_like(picture)
    for side in (-1, 1):
        oval(picture, side * 8, 33, 4, 2.5, skin * 0.35)
        oval(picture, side * (spacing + 2), -37, 20, 4, hair)
        oval(picture, side * spacing, -17, 17, 10, hair)
        oval(opening, side * spacing, -16, 15, 8.5, (255, 255, 255))
        oval(eyes, side * spacing + look[0], -16 + look[1], 6.5, 6.5, iris)
        oval(eyes, side * spacing + look[0], -16 + look[1], 3, 3, (0, 0, 0))
    return (picture + (eyes - picture.astype(float)) * opening / 255).astype(np.uint8)


def write_pictures(paths, person, targets_cm, change=lambda picture: picture):
    paths[0].parent.mkdir(parents=True)
    for number, (path, target) in enumerate(zip(paths, targets_cm, strict=True)):
        picture = draw_face(person, target, (6 * np.sin(number / 5), 4 * np.cos(number / 7)))
        cv2.imwrite(str(path), change(picture)[..., ::-1])


def write_gazecapture(folder, roles, frames):
    """A person for each role. The camera is at the top centre, and every person's first frame is not valid."""
    for person, role in enumerate(roles, 1):
        home = folder / f"{person:05}"
        target = np.random.default_rng([1, person]).uniform(0, SCREEN_CM, (frames, 2))
        names = [f"{number:05}.jpg" for number in range(frames)]
        write_pictures([home / "frames" / name for name in names], person, target)
        files = {
            "frames": names,
            "info": {"Dataset": role, "DeviceName": "iPhone 6", "TotalFrames": frames},
            "dotInfo": {"XCam": (target[:, 0] - SCREEN_CM[0] / 2).tolist(), "YCam": (-target[:, 1]).tolist()},
            "screen": {"Orientation": [1] * frames},
            "faceGrid": {"IsValid": [0] + [1] * (frames - 1)},
        }
        for name, content in files.items():
            (home / f"{name}.json").write_text(json.dumps(content))
    return folder


# In g, with iOS's sign: someone lying holds the screen facing down.
POSTURES = {
    "standing": (0, -0.6, -0.8),
    "walking": (0, -0.5, -0.87),
    "sitting": (0, -0.8, -0.6),
    "lying": (0, -0.6, 0.8),
}


def write_rgbdgaze(folder, people, frames, postures=POSTURES, change=lambda picture: np.rot90(picture, -1)):
    """Pictures lie on their side, as the publisher's code implies."""
    folder.mkdir(exist_ok=True)
    (folder / "iphone_spec.csv").write_text(
        "Name,w_pt,h_pt,w_cm,h_cm\niPhoneX,375,812,6.2,13.5\niPhone12,390,844,6.5,14.0\n"
    )
    for name in people:
        person = 100 + int(name[1:])
        for order, posture in enumerate(postures):
            rng = np.random.default_rng([person, order])
            take = folder / name / "decoded" / posture
            points = rng.uniform(0, SCREEN_PT, (frames, 2)).round()
            paths = [take / "rgb" / f"{uid}.jpg" for uid in range(1, frames + 1)]
            write_pictures(paths, person, points / SCREEN_PT * SCREEN_CM, change)
            accel = POSTURES[posture] + rng.normal(0, 0.1 if posture == "walking" else 0.005, (frames, 3))
            rows = [
                f"{uid},50,50,150,150,{x},{y},iPhone 12,{ax:.4f},{ay:.4f},{az:.4f}"
                for uid, ((x, y), (ax, ay, az)) in enumerate(zip(points, accel, strict=True), 1)
            ]
            header = "uid,bbox_x,bbox_y,bbox_w,bbox_h,gt_x_pt,gt_y_pt,device,imu_x,imu_y,imu_z"
            (take / "label.csv").write_text("\n".join([header, *rows]) + "\n")
    return folder
